package results

import "regexp"

// A Filter picks what to measure. A nil pattern picks everything.
type Filter struct{ Cases, Contenders *regexp.Regexp }

// Case reports whether the named case runs.
func (f Filter) Case(name string) bool { return f.Cases == nil || f.Cases.MatchString(name) }

// Contender reports whether the named contender runs.
func (f Filter) Contender(name string) bool {
	return f.Contenders == nil || f.Contenders.MatchString(name)
}
