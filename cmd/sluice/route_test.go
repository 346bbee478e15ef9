package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/sluice/sluice/internal/testenv"
)

func TestClientCertificate(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	lender.Close()
	certificate := lender.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	must(t, err)
	certFile, keyFile := writePEM(t, "CERTIFICATE", certificate.Certificate[0]), writePEM(t, "PRIVATE KEY", key)

	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"),
		kfake.TLS(&tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequireAnyClientCert}))
	must(t, err)
	t.Cleanup(cluster.Close)
	db := testenv.Shared().Database(t, testenv.SQLite)
	db.Exec(t, "CREATE TABLE items (id INT)")
	p := &pipe{broker: &testenv.Broker{Addrs: cluster.ListenAddrs()}, db: db, topic: "orders", group: "group"}

	p.copyAll(t, "--tls-ca", certFile).fails(t, 1, "cannot use broker")
	p.copyAll(t, "--tls-ca", certFile, "--tls-cert", certFile, "--tls-key", keyFile).exits(t, 0)
}

func writePEM(t *testing.T, kind string, der []byte) (file string) {
	file = filepath.Join(t.TempDir(), "file.pem")
	must(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	return file
}
