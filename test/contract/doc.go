// Package contract holds every source and operator of flux to the contract. It
// has only tests: a table of rows, one file per family, and the checks that
// run on each row. See docs/testing.md for how to add a row.
package contract
