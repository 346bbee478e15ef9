// Package operators holds the state machines behind flux, one per file. Each
// takes a [Source] and returns one. Most programs use the methods of flux.Flux,
// which document them.
package operators

import "github.com/sluice/sluice/internal/stream"

// Source is a Publisher that adjacent stages can fuse with. [From] makes one of
// any Publisher. The zero value is empty.
type Source[T any] = stream.Source[T]

// lazy makes a method generic, so that it is compiled only where it is used.
type lazy interface{ struct{} }
