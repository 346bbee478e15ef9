package streams

import "testing"

func TestGoContendersAgree(t *testing.T) {
	for _, c := range Cases() {
		c.Size = min(c.Size, 4000)
		in := newInput(c.Element, c.Size)
		want, err := c.expected(in)
		if err != nil || want.count == 0 {
			t.Fatalf("%s: expected %d items, error %v", c.Name(), want.count, err)
		}
		for _, contender := range goContenders() {
			run, ok := contender.workloads[c.key()]
			if !ok {
				if contender.name == "sluice" {
					t.Errorf("%s has no version for Sluice", c.Name())
				}
				continue
			}
			var got tally
			if err := run(in, &got); err != nil {
				t.Errorf("%s: %s: %v", c.Name(), contender.name, err)
			} else if err := c.check(contender.name, got, want); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestCheckRefusesAnotherResult(t *testing.T) {
	of := func(items ...int) (t tally) { t.addAll(items); return t }
	ordered, lossy := synchronous("x", ""), synchronous("x", "")
	lossy.Lossy = true
	for name, err := range map[string]error{
		"another order":   ordered.check("x", of(2, 1, 3), of(1, 2, 3)),
		"a lost item":     ordered.anyOrder().check("x", of(1, 2), of(0, 1, 2)),
		"a changed item":  ordered.anyOrder().check("x", of(1, 3), of(1, 2)),
		"nothing at all":  lossy.check("x", of(), of(0, 1, 2)),
		"a repeated item": lossy.check("x", of(0, 0, 0), of(0, 1, 2)),
	} {
		if err == nil {
			t.Errorf("%s passed", name)
		}
	}
}
