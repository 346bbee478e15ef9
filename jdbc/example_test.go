package jdbc_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/jdbc"
)

type Account struct {
	ID      int64
	Owner   string
	Balance int64
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func openBank(ctx context.Context) (db *sql.DB, remove func()) {
	dir, err := os.MkdirTemp("", "bank")
	check(err)
	db, err = jdbc.Open(ctx, "sqlite:"+filepath.Join(dir, "bank.db"))
	check(err)
	_, err = db.ExecContext(ctx, `CREATE TABLE accounts (id INT PRIMARY KEY, owner VARCHAR(5), balance INT);
		INSERT INTO accounts VALUES (1, 'Ann', 100), (2, 'Bob', 0)`)
	check(err)
	return db, func() { check(db.Close()); check(os.RemoveAll(dir)) }
}

func ExampleInto() {
	ctx := context.Background()
	db, remove := openBank(ctx)
	defer remove()

	accounts := flux.Just(Account{2, "Bob", 5}, Account{3, "Eve", 7})
	err := jdbc.Into[Account](db, "accounts").Write(ctx, accounts)
	check(err)

	rows := jdbc.Query[Account](db, "SELECT * FROM accounts WHERE balance < ?", 10)
	fmt.Println(rows.ToSlice(ctx))
	// Output: [{2 Bob 5} {3 Eve 7}] <nil>
}

func ExampleIntoFunc() {
	ctx := context.Background()
	db, remove := openBank(ctx)
	defer remove()
	table, err := jdbc.Describe(ctx, db, "accounts")
	check(err)

	writer := jdbc.IntoFunc(table, func(row *jdbc.Row, a Account) error {
		row.Col("id").Int(a.ID)
		if a.Owner == "" {
			row.Delete()
		} else {
			row.Col("owner").String(a.Owner) // the balance is left alone
		}
		return nil
	}).OnBadRecord(func(_ context.Context, bad *jdbc.BadRecord[Account]) error {
		fmt.Println(bad)
		return nil
	})
	check(writer.Write(ctx, flux.Just(Account{ID: 1, Owner: "Anna"}, Account{ID: 2}, Account{ID: 3, Owner: "Evelyn"})))

	rows := jdbc.QueryPaged[Account](db, jdbc.Keyset{Columns: []string{"id"}}, "SELECT * FROM accounts")
	fmt.Println(rows.ToSlice(ctx))
	// Output:
	// column "owner" (VARCHAR(5)): "Evelyn" is too long: 6 characters, and 5 fit
	// [{1 Anna 100}] <nil>
}

func ExampleTransact() {
	ctx := context.Background()
	db, remove := openBank(ctx)
	defer remove()

	transfer := jdbc.Transact(db, func(tx *jdbc.Tx) flux.Mono[int64] {
		return flux.Call(func(ctx context.Context) (int64, error) {
			const add = "UPDATE accounts SET balance = balance + ? WHERE id = ?"
			if _, err := jdbc.Exec(tx, add, -30, 1).Await(ctx); err != nil {
				return 0, err
			}
			if _, err := jdbc.Exec(tx, add, 30, 2).Await(ctx); err != nil {
				return 0, err
			}
			return jdbc.QueryRow[int64](tx, "SELECT balance FROM accounts WHERE id = 1").Await(ctx)
		})
	}, jdbc.Isolation(sql.LevelSerializable))
	fmt.Println(transfer.Await(ctx))
	// Output: 70 <nil>
}
