package offsets

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialects"
	"github.com/sluice/sluice/jdbc/internal/schema"
	"github.com/sluice/sluice/jdbc/internal/session"
)

// maxDestinationBytes leaves room for the ids beside the name in a row.
const maxDestinationBytes = 160

// Identify returns a table as the destination of a source's records. The database's
// name is the user's own for it, and else its address stands in.
func Identify(ctx context.Context, pool session.Pool, t *schema.Table, database string) (ack.Destination, error) {
	var found dialect.Identity
	err := pool.Use(ctx, func(s *session.Session) (err error) {
		found, err = pool.Dialect.Identify(s, t)
		return err
	})
	if err != nil {
		return ack.Destination{}, fmt.Errorf("jdbc: identify table %q: %w", t.Label, err)
	}
	address := dialects.AddressOf(pool.DB)
	d := ack.Destination{
		Name: shorten(found.Table, maxDestinationBytes), Place: shorten(cmp.Or(database, address, found.Place), 80), IDs: []string{digest(found.Server)},
	}
	if name := cmp.Or(database, everywhere(address)); name != "" {
		d.IDs = append(d.IDs, digest(name))
	}
	for _, id := range found.Former {
		d.FormerIDs = append(d.FormerIDs, digest(id))
	}
	return d, nil
}

// everywhere adds this machine's name to an address that leads elsewhere on each machine.
func everywhere(address string) string {
	host := (&url.URL{Host: address}).Hostname()
	if strings.HasPrefix(address, "/") || host == "localhost" || net.ParseIP(host).IsLoopback() {
		machine, _ := os.Hostname()
		return machine + " " + address
	}
	return address
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:6])
}

// shorten keeps texts apart that are longer than limit, in so many bytes.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	suffix := "~" + digest(text)
	return strings.ToValidUTF8(text[:limit-len(suffix)], "") + suffix
}
