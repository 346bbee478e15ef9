// Package marbles holds the test that draws docs/marbles.md from real runs, and
// fails when the page or a picture is stale. To draw them again:
//
//	go test -C test ./marbles -update
package marbles
