package jdbc

import "unsafe"

// view returns b as a string, for use while b does not change.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// viewBytes returns s as bytes, for reading only.
func viewBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
