package fluxhttp

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/check"
)

// A Client calls one service. It is immutable, and safe from any goroutine.
type Client struct {
	base    *url.URL
	http    *http.Client
	header  http.Header
	timeout time.Duration
	maxBody int64
	maxLine int

	retries    int
	idempotent bool
}

// NewClient returns a client of the service at baseURL, as in
// "https://example.com/v1". A request's path is added to it, and so can name no
// other host. Make one client for a service and share it: it keeps connections.
func NewClient(baseURL string, options ...Option) (*Client, error) {
	base, err := url.Parse(strings.TrimSpace(baseURL))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		// The parser's own message would quote a password.
		return nil, errors.New("fluxhttp: the base URL must be of the form http://host[:port][/path], or https://")
	}
	c := &Client{
		base: base, http: newHTTPClient(), header: http.Header{},
		timeout: 30 * time.Second, maxBody: 16 << 20, maxLine: 1 << 20,
	}
	return c.With(options...), nil
}

// With returns a client with further options, which shares c's connections.
func (c *Client) With(options ...Option) *Client {
	derived := *c
	derived.header = c.header.Clone()
	for _, option := range options {
		check.NotNil("With", "option", option != nil)
		option(&derived)
	}
	return &derived
}

// CloseIdleConnections closes the connections that are kept for later calls.
func (c *Client) CloseIdleConnections() { c.http.CloseIdleConnections() }

func newHTTPClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:             http.ProxyFromEnvironment,
			DialContext:       (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
			ForceAttemptHTTP2: true,
			// With net/http's 2, concurrent calls would each open a connection, until ports run out.
			MaxIdleConnsPerHost: 1024,
			IdleConnTimeout:     90 * time.Second,
			TLSHandshakeTimeout: 10 * time.Second,
		},
		CheckRedirect: stayWithTheService,
	}
}

// stayWithTheService stops at a redirect that would show the client's headers to
// another host, or turn a write into a GET that looks like success.
func stayWithTheService(next *http.Request, via []*http.Request) error {
	first := via[0]
	sameOrigin := next.URL.Scheme == first.URL.Scheme && strings.EqualFold(next.URL.Host, first.URL.Host)
	dropsWrite := next.Method != via[len(via)-1].Method && next.Response.StatusCode != http.StatusSeeOther
	if !sameOrigin || dropsWrite || len(via) >= 10 {
		return http.ErrUseLastResponse
	}
	return nil
}

// An Option configures a [Client].
type Option func(*Client)

// HTTPClient makes the calls through client, with its transport and redirects.
// The default one follows redirects only within the service.
func HTTPClient(client *http.Client) Option {
	check.NotNil("HTTPClient", "client", client != nil)
	return func(c *Client) { c.http = client }
}

// Header sets a header on every request.
func Header(name, value string) Option { return func(c *Client) { c.header.Set(name, value) } }

// Timeout limits each try of a call, and a stream's wait for its response
// headers. The default is 30 seconds.
func Timeout(d time.Duration) Option {
	check.Positive("Timeout", "d", d)
	return func(c *Client) { c.timeout = d }
}

// MaxBody limits the body of a call's response, after decompression. The default
// is 16 MiB.
func MaxBody(bytes int64) Option {
	check.Positive("MaxBody", "bytes", bytes)
	return func(c *Client) { c.maxBody = bytes }
}

// MaxLine limits one line of a stream, and the data of one event. The default is 1 MiB.
func MaxLine(bytes int) Option {
	check.Positive("MaxLine", "bytes", bytes)
	return func(c *Client) { c.maxLine = bytes }
}

// Retry repeats a request up to n times, with a growing wait, after a broken
// connection, a timeout or the status 408, 429, 502, 503 or 504. It waits at least
// as long as Retry-After says, and gives up if that is over a minute. A
// stream is retried only until it has opened.
//
// It repeats only what is idempotent: GET, HEAD, OPTIONS, TRACE, PUT, DELETE, a
// request with an Idempotency-Key header, and all of an [Idempotent] client's.
func Retry(n int) Option {
	check.NotNegative("Retry", "n", n)
	return func(c *Client) { c.retries = n }
}

// Idempotent tells [Retry] that any request, a POST too, does no harm if it
// takes effect twice.
func Idempotent() Option { return func(c *Client) { c.idempotent = true } }
