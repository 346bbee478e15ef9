package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/net/proxy"
)

const (
	fetchVersion = 10 // the first with zstd, from Kafka 2.1

	// sarama renews a login in the last 5% to 15% of its life, when it next sends something.
	loginCheck = 100 * time.Millisecond
	// keptResponse is the most that a line's buffer keeps, after a batch of unusual size.
	keptResponse = 2 * mostUnpacked
)

// A line is a connection to one broker, for fetching. sarama opens it and logs
// in, but would unpack a whole response at once, whatever that came to. So
// fetches are written and read here, between sarama's own requests.
type line struct {
	broker    *sarama.Broker
	config    *sarama.Config
	conn      net.Conn
	formatter *kmsg.RequestFormatter
	buffer    []byte
	sent      int32
	checked   time.Time // when sarama last had the chance to renew the login
}

// openLine connects to addr, until ctx ends.
func openLine(ctx context.Context, config *sarama.Config, addr string) (*line, error) {
	l := &line{broker: sarama.NewBroker(addr), config: boundTo(ctx, config), formatter: kmsg.NewRequestFormatter(kmsg.FormatterClientID(config.ClientID))}
	d := lineDialer{line: l, inner: l.config.Net.Proxy.Dialer}
	if config.Net.TLS.Enable {
		d.tls = cmp.Or(config.Net.TLS.Config, new(tls.Config)).Clone()
		host, _, _ := net.SplitHostPort(addr) // the dial reports a bad one
		d.tls.ServerName = cmp.Or(d.tls.ServerName, host)
	}
	l.config.Net.Proxy.Dialer, l.config.Net.TLS.Enable, l.config.Net.TLS.Config = d, false, nil
	if err := l.broker.Open(l.config); err != nil {
		return nil, err
	}
	if err := l.check(); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

// A lineDialer gives its line the connection that sarama gets, above any TLS.
type lineDialer struct {
	line  *line
	inner proxy.Dialer
	tls   *tls.Config
}

func (d lineDialer) Dial(network, addr string) (net.Conn, error) {
	conn, err := d.inner.Dial(network, addr)
	if err == nil && d.tls != nil {
		conn = tls.Client(conn, d.tls)
	}
	d.line.conn = conn
	return conn, err
}

// check has sarama send a request, and so finish or renew the login.
func (l *line) check() error {
	l.checked = time.Now()
	versions, err := l.broker.ApiVersions(&sarama.ApiVersionsRequest{})
	if err != nil {
		return err
	}
	if slices.ContainsFunc(versions.ApiKeys, func(api sarama.ApiVersionsResponseKey) bool {
		return api.ApiKey == kmsg.Fetch.Int16() && (api.MinVersion > fetchVersion || api.MaxVersion < fetchVersion)
	}) {
		return finalError{fmt.Errorf("the broker lacks version %d of fetch, which came with Kafka 2.1", fetchVersion)}
	}
	return nil
}

func (l *line) close() { _ = l.broker.Close() } // it fails only if the connection is gone already

// fetch returns the broker's answer, whose batches last until the next call.
func (l *line) fetch(request *kmsg.FetchRequest) (*kmsg.FetchResponse, error) {
	if l.config.Net.SASL.Enable && time.Since(l.checked) > loginCheck {
		if err := l.check(); err != nil {
			return nil, err
		}
	}
	request.Version = fetchVersion
	body, err := l.exchange(request)
	if err != nil {
		return nil, err
	}
	response := &kmsg.FetchResponse{Version: fetchVersion}
	if err := response.ReadFrom(body); err != nil {
		return nil, finalError{err}
	}
	return response, asError(sarama.KError(response.ErrorCode))
}

func (l *line) exchange(request *kmsg.FetchRequest) (body []byte, err error) {
	if cap(l.buffer) > keptResponse {
		l.buffer = nil
	}
	l.sent++
	l.buffer = l.formatter.AppendRequest(l.buffer[:0], request, l.sent)
	patience := time.Duration(request.MaxWaitMillis)*time.Millisecond + 30*time.Second
	if err := l.conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return nil, err
	}
	if _, err := l.conn.Write(l.buffer); err != nil {
		return nil, err
	}
	var header [8]byte // the length of what follows it, and the request's number
	if _, err := io.ReadFull(l.conn, header[:]); err != nil {
		return nil, err
	}
	size := int(int32(binary.BigEndian.Uint32(header[:]))) - 4
	switch {
	case size < 0 || int32(binary.BigEndian.Uint32(header[4:])) != l.sent:
		return nil, finalError{errors.New("the answer is not to this request")}
	case size > int(sarama.MaxResponseSize):
		return nil, finalError{fmt.Errorf("the answer has %d bytes, and sarama.MaxResponseSize is %d", size, sarama.MaxResponseSize)}
	}
	l.buffer = slices.Grow(l.buffer[:0], size)[:size]
	_, err = io.ReadFull(l.conn, l.buffer)
	return l.buffer, err
}
