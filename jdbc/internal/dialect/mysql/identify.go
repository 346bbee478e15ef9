package mysql

import (
	"cmp"
	"database/sql"
	"regexp"
	"strings"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// Identify knows a server by its cluster if it is in one, and else by itself. With GTIDs,
// MySQL also remembers the primaries before it.
func (Dialect) Identify(q dialect.Querier, t *schema.Table) (dialect.Identity, error) {
	var database sql.NullString
	var id dialect.Identity
	if err := q.Each("SELECT DATABASE(), @@hostname", nil, []any{&database, &id.Place}, nil); err != nil {
		return id, err
	}
	id.Table = cmp.Or(t.Schema, database.String) + "." + t.Name
	values := map[string]string{}
	var name, value string
	for _, query := range []string{
		"SHOW GLOBAL VARIABLES WHERE variable_name IN ('group_replication_group_name','server_uuid','gtid_executed','port')",
		"SHOW GLOBAL STATUS LIKE 'wsrep_cluster_state_uuid'",
	} {
		if err := q.Each(query, nil, []any{&name, &value}, func() { values[strings.ToLower(name)] = value }); err != nil {
			return id, err
		}
	}
	id.Place += ":" + values["port"]
	id.Server = cmp.Or(values["wsrep_cluster_state_uuid"], values["group_replication_group_name"], values["server_uuid"], id.Place)
	id.Former = uuid.FindAllString(values["gtid_executed"], -1)
	return id, nil
}

var uuid = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
