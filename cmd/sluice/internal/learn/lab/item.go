package lab

import (
	"fmt"
	"strconv"
	"time"

	"github.com/sluice/sluice/ack"
)

// ItemBytes is the payload of every item and record in a lesson.
const ItemBytes = 1 << 10

// An Item is what flows through a lesson that needs no broker.
type Item struct {
	N       int
	born    time.Duration
	payload []byte
}

func (i Item) String() string { return strconv.Itoa(i.N) }

// labelOf names an item in the picture. A record goes by its offset.
func labelOf(item any) string {
	if envelope, ok := item.(interface{ Origin() *ack.Record }); ok && envelope.Origin() != nil {
		item = envelope.Origin().Offset
	}
	return fmt.Sprintf("%.60s", fmt.Sprint(item))
}
