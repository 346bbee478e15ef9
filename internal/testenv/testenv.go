// Package testenv gives tests a Kafka broker and SQL databases.
//
// By default they are embedded: kfake and SQLite. With the build tag "servers"
// they are the real ones that scripts/servers runs, found through the variables
// that it prints, and a server that is missing fails the test.
package testenv

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"
)

// realServers is set once, by a file that only the build tag "servers" brings in.
var realServers bool

// Real reports whether the tests run on real servers.
func Real() bool { return realServers }

// Name returns a name that no other test uses, fit for a topic, a group or a table.
func Name(prefix string) string {
	return prefix + "_" + strings.ToLower(rand.Text()[:12])
}

// Servers is one instance of the real servers.
type Servers struct {
	lookup func(name string) string
}

// Shared is the instance that all tests share. No test may stop its servers.
func Shared() Servers { return Servers{lookup: os.Getenv} }

// Redis returns the address of the real Redis.
func (s Servers) Redis(t testing.TB) string {
	t.Helper()
	return s.setting(t, "REDIS")
}

// SecureKafka is the real broker's listener for TLS with SASL. It takes the
// mechanisms PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512.
type SecureKafka struct {
	Addr, CAFile, User, Password string
}

// SecureKafka returns how to reach the real broker with TLS and SASL.
func (s Servers) SecureKafka(t testing.TB) SecureKafka {
	t.Helper()
	return SecureKafka{
		Addr:     s.setting(t, "KAFKA_TLS"),
		CAFile:   s.setting(t, "KAFKA_CA"),
		User:     s.setting(t, "USER"),
		Password: s.setting(t, "PASSWORD"),
	}
}

func (s Servers) setting(t testing.TB, name string) string {
	t.Helper()
	name = "SLUICE_TEST_" + strings.ToUpper(name)
	value := s.lookup(name)
	if value == "" {
		t.Fatalf(`%s is not set: use make test-servers, or scripts/servers start && eval "$(scripts/servers env)"`, name)
	}
	return value
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
