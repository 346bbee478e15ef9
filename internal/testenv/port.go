package testenv

import (
	"errors"
	"net"
	"testing"
)

// ClosedPort returns a loopback address that refuses connections until the test
// ends. It is the client's end of a connection, so nobody else can listen there.
func ClosedPort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	holder, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(holder.Close(), listener.Close())) })
	return holder.LocalAddr().String()
}
