package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"
	"unicode"

	"github.com/IBM/sarama"
	"github.com/rcrowley/go-metrics"
	"github.com/xdg-go/scram"
)

// A Cluster says how to reach Kafka.
type Cluster struct {
	// Brokers are bootstrap addresses, as host:port. The port defaults to 9092.
	Brokers []string
	// TLS turns encryption on. An empty config trusts the system's authorities.
	TLS *tls.Config
	// SASL logs in, if it has a mechanism.
	SASL SASL
	// Configure may change the sarama config after Sluice has set it up. Sluice
	// fetches and commits by itself, so sarama's settings for those do nothing,
	// except the isolation level.
	Configure func(*sarama.Config)
}

// SASL is a login.
type SASL struct {
	Mechanism string // PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512, in any letter case
	User      string
	Password  string
}

// String leaves the password out.
func (s SASL) String() string { return s.Mechanism + " " + s.User }

// GoString leaves the password out.
func (s SASL) GoString() string { return s.String() }

// Brokers returns the cluster at a list of addresses, parted by commas or spaces.
func Brokers(list string) Cluster {
	return Cluster{Brokers: strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })}
}

const (
	connectTimeout  = 5 * time.Second
	metadataRefresh = 3 * time.Second // also how soon a new partition is noticed
	retryPause      = 250 * time.Millisecond
)

// An endpoint is a cluster whose settings have been checked.
type endpoint struct {
	addrs  []string
	config *sarama.Config
}

// endpoint applies the safe defaults, then tune, then the user's changes.
func (c Cluster) endpoint(tune func(*sarama.Config)) (endpoint, error) {
	if len(c.Brokers) == 0 {
		return endpoint{}, errors.New("kafka: no broker address is given")
	}
	e := endpoint{config: sarama.NewConfig()}
	for _, addr := range c.Brokers {
		addr = strings.TrimSpace(addr)
		if strings.Contains(addr, "://") {
			return endpoint{}, errors.New("kafka: a broker address is host:port, with no scheme in front")
		}
		if strings.Contains(addr, "@") { // not quoted, as it may hold a password
			return endpoint{}, errors.New("kafka: a broker address is host:port, with no login in front; give that as SASL")
		}
		if _, _, err := net.SplitHostPort(addr); err != nil {
			addr = net.JoinHostPort(strings.Trim(addr, "[]"), "9092")
		}
		e.addrs = append(e.addrs, addr)
	}
	config := e.config
	config.ClientID = "sluice"
	config.MetricRegistry = noMetrics{metrics.NewRegistry()}
	config.Net.DialTimeout = connectTimeout
	config.Net.TLS.Enable, config.Net.TLS.Config = c.TLS != nil, c.TLS
	config.Metadata.Full = false
	config.Metadata.AllowAutoTopicCreation = false
	config.Metadata.RefreshFrequency = time.Minute
	if err := c.SASL.apply(config); err != nil {
		return endpoint{}, err
	}
	tune(config)
	if c.Configure != nil {
		c.Configure(config)
	}
	return e, config.Validate()
}

func (s SASL) apply(config *sarama.Config) error {
	login := &config.Net.SASL
	login.Mechanism = sarama.SASLMechanism(strings.ReplaceAll(strings.ToUpper(strings.TrimSpace(s.Mechanism)), "_", "-"))
	switch login.Mechanism {
	case "":
		if s.User != "" || s.Password != "" {
			return errors.New("kafka: a SASL login needs a mechanism: PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
		}
		return nil
	case sarama.SASLTypePlaintext:
	case sarama.SASLTypeSCRAMSHA256:
		login.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scram.SHA256} }
	case sarama.SASLTypeSCRAMSHA512:
		login.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scram.SHA512} }
	default:
		return fmt.Errorf("kafka: SASL mechanism %q is not PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512", s.Mechanism)
	}
	if s.User == "" || s.Password == "" {
		return errors.New("kafka: a SASL login needs a user and a password")
	}
	login.Enable, login.User, login.Password = true, s.User, s.Password
	return nil
}

type scramClient struct {
	hash scram.HashGeneratorFcn
	*scram.ClientConversation
}

// Begin skips SASLprep, as Kafka's own clients and brokers do.
func (c *scramClient) Begin(user, password, authzID string) error {
	client, err := c.hash.NewClientUnprepped(user, password, authzID)
	if err == nil {
		c.ClientConversation = client.NewConversation()
	}
	return err
}

// noMetrics turns sarama's meters off. They take locks, and the first one
// starts a goroutine that never ends.
type noMetrics struct{ metrics.Registry }

func (r noMetrics) GetOrRegister(name string, metric any) any {
	switch metric.(type) {
	case func() metrics.Meter:
		return metrics.NilMeter{}
	case func() metrics.Histogram:
		return metrics.NilHistogram{}
	}
	return r.Registry.GetOrRegister(name, metric)
}
