//go:build servers

package main

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestCopyWithTLSAndSASL(t *testing.T) {
	t.Parallel()
	secure := testenv.Shared().SecureKafka(t)
	for _, mechanism := range []string{"plain", "scram-sha-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			p := newPipe(t, testenv.Shared().Database(t, testenv.MariaDB), 1, keyed)
			dead := p.broker.Topic(t, 1)
			p.produce(t, `{"id":1}`, `not JSON`, `{"id":2}`)
			login := []string{"--brokers", secure.Addr, "--sasl", mechanism, "--sasl-user", secure.User, "--dead-letter-topic", dead}
			trusting := append([]string{"--tls-ca", secure.CAFile}, login...)

			p.env = []string{"SLUICE_SASL_PASSWORD=hunter2"}
			if output := p.copyAll(t, trusting...).fails(t, 1, "SASL"); strings.Contains(output, "hunter2") {
				t.Error("the output shows the password")
			}
			p.env = []string{"SLUICE_SASL_PASSWORD=" + secure.Password}
			p.copyAll(t, append(login, "--tls")...).fails(t, 1, "certificate")
			p.holds(t, "id")

			p.copyAll(t, trusting...).exits(t, 0)
			p.holds(t, "id", "1", "2")
			p.broker.Read(t, dead, 1)
		})
	}
}
