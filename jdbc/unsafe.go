package jdbc

import "unsafe"

// view returns b as a string, for use while b does not change.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// viewBytes returns s as bytes, for reading only.
func viewBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// box returns any(*p) without the allocation for a copy, so *p must never change
// again. Drivers take each argument as an interface, and those copies would
// cost the whole writer about 6%. The constraint admits only types that an interface
// holds by pointer, and a test checks the layout.
func box[V int64 | uint64 | float64 | string | []byte](p *V) any {
	var zero V
	boxed := any(zero)
	(*[2]unsafe.Pointer)(unsafe.Pointer(&boxed))[1] = unsafe.Pointer(p)
	return boxed
}
