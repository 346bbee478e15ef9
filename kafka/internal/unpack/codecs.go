package unpack

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/IBM/sarama"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// mostSnappyRatio is above what the format can reach, with 64 bytes for 3.
const mostSnappyRatio = 32

// codecs has a decoder for each kind of compression, made at its first use.
// None of them starts a goroutine, so none needs closing.
type codecs struct {
	source bytes.Reader
	gzip   gzip.Reader
	lz4    *lz4.Reader
	zstd   *zstd.Decoder
	snappy []byte
}

// decompress returns a stream of what packed holds, good until the next call.
func (c *codecs) decompress(codec int16, packed []byte) (_ io.Reader, err error) {
	c.source.Reset(packed)
	switch sarama.CompressionCodec(codec) {
	case sarama.CompressionNone:
		return &c.source, nil
	case sarama.CompressionGZIP:
		return &c.gzip, c.gzip.Reset(&c.source)
	case sarama.CompressionSnappy:
		return &c.source, c.unsnap(packed)
	case sarama.CompressionLZ4:
		if c.lz4 == nil {
			c.lz4 = lz4.NewReader(nil)
		}
		c.lz4.Reset(&c.source)
		return c.lz4, nil
	case sarama.CompressionZSTD:
		if c.zstd == nil {
			if c.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)); err != nil {
				return nil, err
			}
		}
		return c.zstd, c.zstd.Reset(&c.source)
	}
	return nil, fmt.Errorf("compression %d is not known", codec)
}

// unsnap decodes all at once, since Kafka's snappy has no stream. The size that
// the data claims is not trusted.
func (c *codecs) unsnap(packed []byte) error {
	for {
		plain, err := xerial.DecodeCapped(c.snappy, packed)
		if !errors.Is(err, xerial.ErrDstTooSmall) || cap(c.snappy) > mostSnappyRatio*len(packed) {
			c.source.Reset(plain)
			return err
		}
		c.snappy = make([]byte, 0, 2*max(cap(c.snappy), len(packed), readSize))
	}
}
