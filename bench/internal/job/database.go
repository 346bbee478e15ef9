package job

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/sluice/sluice/bench/internal/orders"
)

// A database is a schema of its own, with an empty table, for one copy.
type database struct {
	*sql.DB
	config  *mysql.Config
	version string
	records int
}

func newDatabase(ctx context.Context, dsn, schema string, records int) (*database, error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // so that USE holds
	config.DBName = schema
	d := &database{DB: db, config: config, records: records}
	for _, statement := range []string{"CREATE DATABASE " + schema, "USE " + schema, orders.Table} {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			d.drop()
			return nil, err
		}
	}
	return d, db.QueryRowContext(ctx, "SELECT SUBSTRING_INDEX(VERSION(), '-', 1)").Scan(&d.version)
}

func (d *database) drop() {
	_, _ = d.Exec("DROP DATABASE IF EXISTS " + d.config.DBName)
	_ = d.Close()
}

// progress adds up how far each partition has come. Counting the rows would slow the copy.
func (d *database) progress(ctx context.Context) (rows int, err error) {
	share := d.records / orders.Partitions
	var terms []string
	for first := 0; first < d.records; first += share {
		terms = append(terms, fmt.Sprintf("COALESCE((SELECT MAX(id) FROM orders WHERE id >= %d AND id < %d) - %[1]d + 1, 0)", first, first+share))
	}
	err = d.QueryRowContext(ctx, "SELECT "+strings.Join(terms, " + ")).Scan(&rows)
	return rows, err
}

// verify checks every column of every row, and that no fewer than want are there.
func (d *database) verify(ctx context.Context, want int) (rows int, err error) {
	var intact int
	err = d.QueryRowContext(ctx, "SELECT COUNT(*), COALESCE(SUM(id >= 0 AND id < ? AND "+orders.Intact+"), 0) FROM orders", d.records).Scan(&rows, &intact)
	if err == nil && (intact != rows || rows < want) {
		err = fmt.Errorf("the table has %d rows, %d of them right, and should have %d", rows, intact, want)
	}
	return rows, err
}
