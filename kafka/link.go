package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"time"

	"github.com/IBM/sarama"
	"golang.org/x/net/proxy"
)

// A link is a sarama client whose calls can be interrupted, which sarama's own
// cannot: cut closes its sockets and refuses new ones.
type link struct {
	sarama.Client
	cut context.CancelFunc
}

// connect reaches the cluster and finds the topics, or says in one line why not.
func (e endpoint) connect(ctx context.Context, topics ...string) (*link, map[string]topicInfo, error) {
	life, cut := context.WithCancel(context.Background())
	attempt, cancel := context.WithTimeout(ctx, connectTimeout+time.Duration(len(e.addrs)-1)*e.config.Net.DialTimeout)
	defer cancel()
	defer context.AfterFunc(attempt, cut)()

	config := boundTo(life, e.config)
	found, addr, err := e.probe(config, topics)
	var client sarama.Client
	if err == nil {
		client, err = sarama.NewClient(append([]string{addr}, e.addrs...), config)
	}
	if err == nil {
		l := &link{client, cut}
		if err = l.RefreshMetadata(topics...); err == nil {
			err = l.reachAdvertised()
		}
		if err == nil && attempt.Err() == nil {
			return l, found, nil
		}
		l.close()
	}
	cut()
	switch {
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case errors.As(err, new(*topicError)):
		return nil, nil, err
	case attempt.Err() != nil && !errors.Is(err, errAdvertised):
		err = errors.New("no answer in time (is this Kafka's port, and are TLS and SASL set as it expects?)")
	}
	return nil, nil, fmt.Errorf("kafka: cannot use broker %s: %w", strings.Join(e.addrs, ","), explain(err))
}

// probe asks each bootstrap broker in turn. A client would bury the cause of a
// failure under its retries.
func (e endpoint) probe(config *sarama.Config, topics []string) (found map[string]topicInfo, addr string, err error) {
	for _, addr = range e.addrs {
		broker := sarama.NewBroker(addr)
		if err = broker.Open(config); err != nil {
			break
		}
		found, err = describeTopics(broker, config, topics)
		_ = broker.Close() // it fails only if it never opened
		if err == nil || errors.As(err, new(*topicError)) {
			break
		}
	}
	return found, addr, err
}

var errAdvertised = errors.New("it answers, but the addresses that it advertises do not; see its advertised.listeners")

// reachAdvertised tells a cluster that names itself wrongly from one with an outage.
func (l *link) reachAdvertised() error {
	brokers := l.Brokers()
	results := make(chan error, len(brokers))
	for _, broker := range brokers {
		go func() {
			conn, err := l.Config().Net.Proxy.Dialer.Dial("tcp", broker.Addr())
			if err == nil {
				conn.Close()
			} else {
				err = fmt.Errorf("%w: %s: %w", errAdvertised, broker.Addr(), err)
			}
			results <- err
		}()
	}
	var err error
	for range brokers {
		if err = <-results; err == nil {
			break
		}
	}
	return err
}

func explain(err error) error {
	switch {
	case errors.Is(err, sarama.ErrSASLAuthenticationFailed):
		return fmt.Errorf("the user or password is wrong: %w", err)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET),
		errors.Is(err, sarama.ErrNotConnected), errors.As(err, new(sarama.PacketDecodingError)), errors.As(err, new(tls.RecordHeaderError)):
		return fmt.Errorf("%w (is this Kafka's port, and are TLS and SASL set as it expects?)", err)
	}
	return err
}

func (l *link) close() {
	l.cut()
	_ = l.Close() // it fails only if it was closed before
}

// boundTo returns a copy of config whose connections end with ctx.
func boundTo(ctx context.Context, config *sarama.Config) *sarama.Config {
	bound := *config
	d := dialer{ctx, &net.Dialer{Timeout: config.Net.DialTimeout, KeepAlive: config.Net.KeepAlive, LocalAddr: config.Net.LocalAddr}}
	if config.Net.Proxy.Enable {
		d.inner = config.Net.Proxy.Dialer
	}
	bound.Net.Proxy.Enable, bound.Net.Proxy.Dialer = true, d
	return &bound
}

type dialer struct {
	ctx   context.Context
	inner proxy.Dialer
}

func (d dialer) Dial(network, addr string) (net.Conn, error) {
	var conn net.Conn
	var err error
	if inner, ok := d.inner.(proxy.ContextDialer); ok {
		conn, err = inner.DialContext(d.ctx, network, addr)
	} else if err = d.ctx.Err(); err == nil {
		conn, err = d.inner.Dial(network, addr)
	}
	if err != nil {
		return nil, err
	}
	return boundConn{conn, context.AfterFunc(d.ctx, func() { conn.Close() })}, nil
}

type boundConn struct {
	net.Conn
	unbind func() bool
}

func (c boundConn) Close() error {
	c.unbind()
	return c.Conn.Close()
}
