package reactive

import "reflect"

// One hook sees the items of every stage, and batches nest to any depth. No
// type parameter can say that, so the walk uses reflection.

var discardable = reflect.TypeFor[Discardable]()

// maxNesting stops the walk through a recursive type such as `type T []T`.
const maxNesting = 8

// mayHoldType is mayHold for the interface I. Every subscription asks, so the
// common kinds are answered without a search of their methods.
func mayHoldType[T, I any]() bool {
	t := reflect.TypeFor[T]()
	if kind := t.Kind(); kind == reflect.Slice || kind == reflect.Interface {
		return mayHold(t, reflect.TypeFor[I]())
	}
	var zero T
	_, ok := any(zero).(I)
	return ok
}

// mayHold reports whether a value of type t can be, or be a batch of, target.
func mayHold(t, target reflect.Type) bool {
	for range maxNesting {
		kind := t.Kind()
		if kind == reflect.Interface || t == target {
			return true
		}
		if target.Kind() == reflect.Interface && t.NumMethod() >= target.NumMethod() && t.Implements(target) {
			return true
		}
		if kind != reflect.Slice {
			break
		}
		t = t.Elem()
	}
	return false
}

// members calls visit with item, or with each member of a batch, that is a target.
func members(item any, target reflect.Type, visit func(any)) {
	t := reflect.TypeOf(item)
	switch {
	case t == nil:
		if target.Kind() == reflect.Interface && target.NumMethod() == 0 {
			visit(nil)
		}
	case isBatch(t, target):
		batch := reflect.ValueOf(item)
		for i := range batch.Len() {
			members(batch.Index(i).Interface(), target, visit)
		}
	case t == target, target.Kind() == reflect.Interface && t.Implements(target):
		visit(item)
	}
}

func isBatch(t, target reflect.Type) bool {
	return t.Kind() == reflect.Slice && t != target && t.NumMethod() == 0 &&
		t.Elem().Kind() != reflect.Uint8 && mayHold(t.Elem(), target)
}
