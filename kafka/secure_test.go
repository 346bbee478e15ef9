//go:build servers

package kafka_test

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/kafka"
)

func TestTLSAndSASL(t *testing.T) {
	f := newFixture(t, 1)
	secure := testenv.Shared().SecureKafka(t)
	authority, err := os.ReadFile(secure.CAFile)
	must(t, err)
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM(authority)
	cluster := func(config *tls.Config, mechanism, password string) kafka.Cluster {
		return kafka.Cluster{Brokers: []string{secure.Addr}, TLS: config, SASL: kafka.SASL{Mechanism: mechanism, User: secure.User, Password: password}}
	}
	read := func(c kafka.Cluster) (count int, err error) {
		err = kafka.Consume(c, f.group, f.topic, kafka.UntilEnd()).ForEach(patient(t), func(m kafka.Message) error { count++; m.Ack(); return nil })
		return count, err
	}
	for _, mechanism := range []string{"plain", "SCRAM-SHA-256", "scram-sha-512"} {
		good := cluster(trust, mechanism, secure.Password)
		producer, err := kafka.NewProducer(good, f.topic)
		must(t, err)
		must(t, producer.Write(patient(t), flux.Just(numbered(1))))
		if count, err := read(good); count != 1 || err != nil {
			t.Fatal(mechanism, count, err)
		}
		_, err = read(cluster(trust, mechanism, "not-the-secret"))
		if wantError(t, err, "password is wrong"); strings.Contains(err.Error(), "not-the-secret") {
			t.Fatal(err)
		}
	}
	// The broker hangs up on a login by this mechanism that is 10 seconds old. A shorter
	// life would leave a busy machine no time, as the renewal may come in its last 5%.
	c, err := kafka.NewConsumer(cluster(trust, "scram-sha-512", secure.Password), f.group, []string{f.topic}, kafka.FetchWait(50*time.Millisecond))
	must(t, err)
	p := subscribe(patient(t), t, c, 1)
	p.awaitPartitions(1)
	for start := time.Now(); time.Since(start) < 11*time.Second; time.Sleep(50 * time.Millisecond) {
		must(t, c.Stats().LastError)
	}
	f.fill(0, 1)
	p.take(1)[0].Ack()
	c.Stop()
	must(t, p.result())

	_, err = read(cluster(&tls.Config{}, "plain", secure.Password))
	wantError(t, err, "certificate")
	_, err = read(cluster(nil, "plain", secure.Password))
	wantError(t, err, "TLS")
	_, err = read(kafka.Cluster{Brokers: []string{secure.Addr}, TLS: trust})
	wantError(t, err, "SASL")
}
