package reactive

import (
	"errors"
	"reflect"
)

// ErrSkip drops an item as [Filtered] and lets the stream go on, when the function
// of a mapping stage that can fail returns it. It may be wrapped.
var ErrSkip = errors.New("sluice: skip this item")

// A Branching item must know of each copy that is made of it, as a record that
// is acked does. Branch has a pointer receiver.
//
// A multicasting stage calls [Hold], gives each subscriber its own [Branch],
// and calls [Release]. A flattening stage holds the outer item while its inner
// stream runs, and passes on a Branch of each inner item; if the inner stream
// does not complete, it also calls [Settle] on the outer item.
type Branching interface {
	// Hold keeps the item unfinished, whatever its copies do, until Release.
	Hold()
	Release()
	// Branch makes the receiver a copy that is accounted for on its own.
	Branch()
}

type holder interface {
	Hold()
	Release()
	Discardable
}

var holderType = reflect.TypeFor[holder]()

// MayBranch reports whether a T can be or hold a [Branching] item, so that a
// stage can skip Hold, Branch and Release for all other types.
func MayBranch[T any]() bool { return mayHoldType[T, holder]() }

// Hold holds a [Branching] item, or each such member of a batch.
func Hold(item any) { members(item, holderType, func(m any) { m.(holder).Hold() }) }

// Release ends a [Hold].
func Release(item any) { members(item, holderType, func(m any) { m.(holder).Release() }) }

// Branch returns a copy of a [Branching] item, or of a batch of them, that is
// accounted for on its own. Any other item comes back as it is.
func Branch[T any](item T) T {
	branch(reflect.ValueOf(&item).Elem())
	return item
}

func branch(v reflect.Value) {
	if b, ok := v.Addr().Interface().(Branching); ok {
		b.Branch()
		return
	}
	switch {
	case v.Kind() == reflect.Interface && !v.IsNil() && mayHold(v.Elem().Type(), holderType):
		held := reflect.New(v.Elem().Type()).Elem()
		held.Set(v.Elem())
		branch(held)
		v.Set(held)
	case isBatch(v.Type(), holderType) && v.Len() > 0:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		for i := range v.Len() {
			branch(v.Index(i))
		}
	}
}

// Branches reports whether item is [Branching], or a batch with such a member.
func Branches(item any) (found bool) {
	members(item, holderType, func(any) { found = true })
	return found
}
