// Package listen is the HTTP server behind the --listen flags.
package listen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"
)

const patience = 30 * time.Second

// A Listener is an open port.
type Listener struct {
	net.Listener
	host string
}

// Open listens on PORT, :PORT or HOST:PORT. With no host it listens on 127.0.0.1.
func Open(ctx context.Context, addr string) (*Listener, error) {
	if addr = strings.TrimSpace(addr); strings.Trim(addr, "0123456789") == "" {
		addr = ":" + addr
	}
	host, port, err := net.SplitHostPort(addr)
	if err != nil || port == "" || strings.Trim(port, "0123456789") != "" || strings.ContainsAny(host, "@/") {
		// It is not repeated, since what stands in the wrong place may be a DSN.
		return nil, errors.New("--listen takes :PORT or HOST:PORT")
	}
	host = cmp.Or(host, "127.0.0.1")
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	return &Listener{listener, host}, nil
}

// URL returns the address to open in a browser.
func (l *Listener) URL() string { return fmt.Sprintf("http://%s/", l.Addr()) }

// Serve serves until ctx ends, which also ends the requests' contexts, and closes
// the port. A handler that streams must keep moving its write deadline.
func (l *Listener) Serve(ctx context.Context, handler http.Handler) error {
	server := &http.Server{
		Handler: l.guard(handler), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadTimeout: patience, WriteTimeout: patience, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := server.Serve(l.Listener)
	if errors.Is(err, http.ErrServerClosed) {
		err = nil
	}
	return errors.Join(err, server.Close())
}

// guard keeps a loopback port from other web sites, which could point a name of
// their own at it. Any other port is public on purpose, under whatever name.
func (l *Listener) guard(handler http.Handler) http.Handler {
	if !l.Addr().(*net.TCPAddr).IP.IsLoopback() {
		return handler
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := r.Host
		if name, _, err := net.SplitHostPort(host); err == nil {
			host = name
		}
		_, err := netip.ParseAddr(strings.Trim(host, "[]"))
		if err != nil && !strings.EqualFold(host, "localhost") && !strings.EqualFold(host, l.host) {
			http.Error(w, "use localhost, an IP address, or the name that was given to --listen", http.StatusMisdirectedRequest)
			return
		}
		handler.ServeHTTP(w, r)
	})
}
