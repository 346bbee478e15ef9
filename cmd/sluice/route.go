package main

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice/cmd/sluice/internal/copier"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
)

const routeUsage = "--brokers HOSTS --topic TOPIC --group GROUP --dsn DSN --table TABLE"

// routeFlags say where records come from and go to, for copy and replay alike.
type routeFlags struct {
	brokers, topics                []string
	group, dsn, table, offsetTable string
	tls                            bool
	caFile, certFile, keyFile      string
	sasl                           kafka.SASL
}

func (r *routeFlags) define(flags *pflag.FlagSet) {
	flags.StringArrayVar(&r.brokers, "brokers", nil, "Kafka's bootstrap `HOSTS`, as host:port,host:port")
	flags.StringSliceVar(&r.topics, "topic", nil, "the `TOPIC` to read; for several, repeat the flag or use commas")
	flags.StringVar(&r.group, "group", "", "the consumer `GROUP`; copies in one group share the partitions")
	flags.StringVar(&r.dsn, "dsn", "", "the database's `DSN`: user:password@tcp(host:3306)/db, "+
		"postgres://user:password@host/db or sqlite:FILE (default $SLUICE_DSN)")
	flags.StringVar(&r.table, "table", "", "an existing `TABLE`, or schema.table")
}

// defineAccess declares the flags that few need, so that help lists them last.
func (r *routeFlags) defineAccess(flags *pflag.FlagSet) {
	flags.StringVar(&r.offsetTable, "offset-table", "sluice_offsets", "the `TABLE` of exactly-once delivery's offsets")
	flags.BoolVar(&r.tls, "tls", false, "reach Kafka over TLS; the other TLS flags imply it")
	flags.StringVar(&r.caFile, "tls-ca", "", "trust the authorities in this PEM `FILE`, not the system's")
	flags.StringVar(&r.certFile, "tls-cert", "", "a client certificate's PEM `FILE`")
	flags.StringVar(&r.keyFile, "tls-key", "", "the PEM `FILE` of its key, if that is a separate one")
	flags.StringVar(&r.sasl.Mechanism, "sasl", "", "log in to Kafka with this `MECHANISM`: plain, scram-sha-256 or scram-sha-512")
	flags.StringVar(&r.sasl.User, "sasl-user", "", "the `USER` to log in as")
	flags.StringVar(&r.sasl.Password, "sasl-password", "", "the user's `PASSWORD` (default $SLUICE_SASL_PASSWORD)")
}

func (r *routeFlags) config() (copier.Config, error) {
	route := copier.Route{
		Cluster: kafka.Brokers(strings.Join(r.brokers, ",")),
		Topics:  r.topics,
		Group:   strings.TrimSpace(r.group),
		DSN:     cmp.Or(r.dsn, os.Getenv("SLUICE_DSN")),
		Table:   strings.TrimSpace(r.table),
	}
	var missing []string
	for _, required := range [][2]string{
		{"--brokers", strings.Join(route.Cluster.Brokers, "")}, {"--topic", strings.Join(route.Topics, "")},
		{"--group", route.Group}, {"--dsn (or SLUICE_DSN)", route.DSN}, {"--table", route.Table},
		{"--offset-table", r.offsetTable},
	} {
		if required[1] == "" {
			missing = append(missing, required[0])
		}
	}
	if len(missing) > 0 {
		return copier.Config{}, usagef("missing %s", strings.Join(missing, ", "))
	}
	if route.Cluster.SASL = r.sasl; r.sasl.Mechanism != "" {
		route.Cluster.SASL.Password = cmp.Or(r.sasl.Password, os.Getenv("SLUICE_SASL_PASSWORD"))
	}
	var err error
	route.Cluster.TLS, err = r.tlsConfig()
	return copier.Config{Route: route, Writer: []jdbc.Option{jdbc.OffsetTable(r.offsetTable)}}, err
}

// tlsConfig returns nil if no flag asks for TLS.
func (r *routeFlags) tlsConfig() (*tls.Config, error) {
	if !r.tls && r.caFile+r.certFile+r.keyFile == "" {
		return nil, nil
	}
	config := new(tls.Config)
	if r.caFile != "" {
		pem, err := os.ReadFile(r.caFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--tls-ca: %s holds no PEM certificate", r.caFile)
		}
	}
	if r.certFile+r.keyFile != "" {
		certificate, err := tls.LoadX509KeyPair(cmp.Or(r.certFile, r.keyFile), cmp.Or(r.keyFile, r.certFile))
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

const positionHelp = "oldest, newest, or a time such as 2026-01-31T09:00:00Z (UTC if it has no zone)"

// parsePosition reads a place in a topic, as given to the named flag.
func parsePosition(flag, text string) (kafka.Option, error) {
	switch text = strings.ToUpper(strings.TrimSpace(text)); text {
	case "OLDEST", "EARLIEST":
		return kafka.StartAtOldest(), nil
	case "NEWEST", "LATEST":
		return kafka.StartAtNewest(), nil
	}
	for _, clock := range []string{"T15:04:05Z07:00", "T15:04:05", "T15:04Z07:00", "T15:04", ""} {
		if t, err := time.Parse(time.DateOnly+clock, strings.Replace(text, " ", "T", 1)); err == nil {
			return kafka.StartAt(t), nil
		}
	}
	return nil, usagef("%s takes %s", flag, positionHelp)
}
