package demand

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/sluice/sluice/reactive"
)

func TestArithmeticSaturates(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	saturate := func(exact *big.Int) int64 {
		if exact.IsInt64() {
			return exact.Int64()
		}
		return reactive.Unbounded
	}
	for range 10_000 {
		a, b := random.Int64()>>random.IntN(64), random.Int64()>>random.IntN(64)
		x, y := big.NewInt(a), big.NewInt(b)
		if got, want := Add(a, b), saturate(new(big.Int).Add(x, y)); got != want {
			t.Fatalf("Add(%d, %d) = %d, want %d", a, b, got, want)
		}
		if got, want := Mul(a, b), saturate(new(big.Int).Mul(x, y)); got != want {
			t.Fatalf("Mul(%d, %d) = %d, want %d", a, b, got, want)
		}
	}
}

func TestUnboundedIsNeverUsedUp(t *testing.T) {
	var total Total
	total.Add(5)
	if left := total.Less(3); left != 2 {
		t.Fatalf("5 less 3 is %d", left)
	}
	total.Add(reactive.Unbounded - 1)
	if left := total.Less(1 << 62); left != reactive.Unbounded {
		t.Fatalf("unbounded demand fell to %d", left)
	}
}
