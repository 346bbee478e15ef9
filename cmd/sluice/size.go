package main

import (
	"errors"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
)

// A byteSize is a flag's value such as 500kB or 32MiB.
type byteSize int

func (b *byteSize) String() string {
	if *b%(1<<20) != 0 { // so that two sizes never read the same
		return strconv.Itoa(int(*b))
	}
	return strconv.Itoa(int(*b>>20)) + "MiB"
}

func (b *byteSize) Type() string { return "size" }

func (b *byteSize) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n < 1 || n > math.MaxInt {
		return errors.New("write a size such as 500kB or 32MiB")
	}
	*b = byteSize(n)
	return nil
}
