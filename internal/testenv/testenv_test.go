package testenv_test

import (
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestBrokerReturnsWhatWasProduced(t *testing.T) {
	broker := testenv.Kafka(t)
	topic := broker.Topic(t, 2)
	broker.ProduceValues(t, topic, "pear")
	if got := string(broker.Read(t, topic, 1)[0].Value); got != "pear" {
		t.Errorf("read %q, want pear", got)
	}
	if got := broker.Committed(t, testenv.Name("group"), topic, 0); got != -1 {
		t.Errorf("a new group has the offset %d", got)
	}
}

func TestDatabaseReturnsWhatWasInserted(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, "CREATE TABLE fruit (id INT, name TEXT)", "INSERT INTO fruit VALUES (1, '🍐'), (2, NULL)")
		got, want := db.Rows(t, "SELECT * FROM fruit ORDER BY id"), []string{"1|🍐", "2|NULL"}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
