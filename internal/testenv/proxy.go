package testenv

import (
	"bytes"
	"context"
	"io"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Proxy forwards TCP connections on loopback, and cuts or silences them when asked.
type Proxy struct {
	// Addr is where the proxy listens.
	Addr string

	target  string
	trap    atomic.Pointer[trap]
	running sync.WaitGroup

	requests, delay atomic.Int64
	accepted        atomic.Int64 // numbers the connections
	silentUpTo      atomic.Int64 // the number of the last that is silent

	mu     sync.Mutex
	cutAll context.CancelFunc
	era    context.Context // ends when the connections made so far are cut
}

// Cut says where in a request's round trip the connection breaks.
type Cut int

const (
	// BeforeRequest keeps the request from the server.
	BeforeRequest Cut = iota
	// BeforeReply lets the server carry the request out, and loses its reply.
	BeforeReply
)

type trap struct {
	where  Cut
	sprung chan struct{}
}

// NewProxy forwards to target until the test ends.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	p := &Proxy{Addr: listener.Addr().String(), target: target}
	p.era, p.cutAll = context.WithCancel(context.Background())
	accepting := make(chan struct{})
	go func() {
		defer close(accepting)
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.mu.Lock()
			era := p.era
			p.mu.Unlock()
			number := p.accepted.Add(1)
			p.running.Go(func() { p.serve(era, client, number) })
		}
	}()
	t.Cleanup(func() {
		must(t, listener.Close())
		<-accepting
		p.CutAll()
		p.running.Wait()
	})
	return p
}

// CutAll breaks every open connection. New ones are still taken.
func (p *Proxy) CutAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cutAll()
	p.era, p.cutAll = context.WithCancel(context.Background())
}

// SilenceAll makes every open connection lose all that is sent, as behind a firewall
// that has forgotten it. Neither end learns when the other closes. New ones work.
func (p *Proxy) SilenceAll() { p.silentUpTo.Store(p.accepted.Load()) }

// SilenceForGood is [Proxy.SilenceAll] for new connections too.
func (p *Proxy) SilenceForGood() { p.silentUpTo.Store(math.MaxInt64) }

// Delay holds each later request back for d.
func (p *Proxy) Delay(d time.Duration) { p.delay.Store(int64(d)) }

// Requests returns how often clients have sent something.
func (p *Proxy) Requests() int64 { return p.requests.Load() }

// CutNextCommit breaks the next connection that sends COMMIT in plain text. The
// channel is closed when that has happened.
func (p *Proxy) CutNextCommit(where Cut) <-chan struct{} {
	next := &trap{where: where, sprung: make(chan struct{})}
	p.trap.Store(next)
	return next.sprung
}

func (p *Proxy) serve(era context.Context, client net.Conn, number int64) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(era, "tcp", p.target)
	if err != nil {
		return
	}
	ctx, hangUp := context.WithCancel(era)
	defer hangUp()
	context.AfterFunc(ctx, func() {
		_ = client.Close()
		_ = server.Close()
	})
	// passes holds a silent connection until it is cut.
	passes := func() bool {
		if number <= p.silentUpTo.Load() {
			<-ctx.Done()
		}
		return ctx.Err() == nil
	}
	defer passes()
	var awaitingReply atomic.Pointer[trap]
	p.running.Go(func() {
		defer hangUp()
		defer passes()
		forward(client, server, func([]byte) bool { return passes() && awaitingReply.Load() == nil })
		if sprung := awaitingReply.Load(); sprung != nil {
			close(sprung.sprung)
		}
	})
	forward(server, client, func(request []byte) bool {
		p.requests.Add(1)
		time.Sleep(time.Duration(p.delay.Load()))
		if !passes() {
			return false
		}
		set := p.trap.Load()
		if set == nil || !isCommit(request) || !p.trap.CompareAndSwap(set, nil) {
			return true
		}
		if set.where == BeforeReply {
			awaitingReply.Store(set)
			return true
		}
		close(set.sprung)
		return false
	})
}

// isCommit knows the statement as MySQL's and PostgreSQL's drivers send it.
func isCommit(request []byte) bool {
	request = bytes.TrimSuffix(request, []byte{0})
	return bytes.EqualFold(request[max(len(request)-len("COMMIT"), 0):], []byte("COMMIT"))
}

// forward copies until either side fails or pass refuses a chunk.
func forward(to io.Writer, from io.Reader, pass func(chunk []byte) bool) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil || !pass(buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
