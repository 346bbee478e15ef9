package literal

import (
	"encoding/json"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"
)

// FuzzNumber holds every method to math/big.
func FuzzNumber(f *testing.F) {
	for _, seed := range []string{
		"0", "-0.0", "+007", ".5", "5.", "1.50e2", "-0.00995", "999.995", "1e-3", "18446744073709551615", "18446744073709551616",
		"0e99", "1e99999999999", "", ".", "-", "1e", "1e+", "0x10", "1_0", "1 ", "NaN",
	} {
		f.Add(seed, int8(2))
		f.Add(seed, int8(-1))
	}
	f.Fuzz(func(t *testing.T, text string, shortScale int8) {
		n, ok := ParseNumber(text)
		if small, isSmall := SmallInteger(text); isSmall && (!ok || string(n.Append(nil, 0)) != big.NewInt(small).String()) {
			t.Fatalf("SmallInteger gives %d", small)
		}
		if short, whole, fraction, isSmall := SmallDecimal(text); isSmall &&
			(!ok || string(n.Append(nil, 0)) != short || !n.Fits(whole) || !n.Exact(fraction)) {
			t.Fatalf("SmallDecimal gives %s, %d, %d", short, whole, fraction)
		}
		if !ok {
			if json.Valid([]byte(text)) && strings.Trim(text, "0123456789+-.eE") == "" {
				t.Fatal("refused a JSON number")
			}
			return
		}
		if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); len(exponent) > 3 {
			n.Round(0).Magnitude() // too large for big, but must still be quick
			return
		}
		want, ok := new(big.Rat).SetString(text)
		if !ok {
			t.Fatal("accepted what is no number")
		}
		value := func(n Number) *big.Rat {
			r, _ := new(big.Rat).SetString(string(n.Append(nil, int(shortScale))))
			return r
		}
		if value(n).Cmp(want) != 0 {
			t.Fatalf("read as %s", n.Append(nil, 0))
		}
		scale := int(shortScale)
		power := value(Number{head: "1", point: scale + 1})
		scaled, size := new(big.Rat).Mul(want, power), new(big.Rat).Abs(want)
		if n.Exact(scale) != scaled.IsInt() || n.Fits(scale) != (size.Cmp(power) < 0) {
			t.Fatalf("Exact is %v, Fits is %v", n.Exact(scale), n.Fits(scale))
		}
		rounded, _ := new(big.Rat).SetString(scaled.FloatString(0))
		if value(n.Round(scale)).Cmp(rounded.Quo(rounded, power)) != 0 {
			t.Fatalf("rounded to %s", n.Round(scale).Append(nil, 0))
		}
		whole := new(big.Int).Quo(size.Num(), size.Denom())
		if got, fits := n.Magnitude(); fits != whole.IsUint64() || fits && got != whole.Uint64() {
			t.Fatalf("Magnitude is %d, %v", got, fits)
		}
	})
}

// FuzzTimestamp holds the parser and the formatters to package time.
func FuzzTimestamp(f *testing.F) {
	for _, seed := range []string{
		"2024-02-29T23:59:59.123456789123+02:00", "2023-02-29T00:00:00Z", "2024-01-01 10:00", "2024-01-01", "0000-00-00",
		"2024-01-01t10:00:00,5 -0130", "2024-01-01 10:00:00 UTC", "2024-01-01T24:00:00Z", "2024-01-01T10:00:00+",
		"2024-12-31T23:59:59.0009Z", "2024-04-31 00:00:00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		wall, offset, ok := ParseTimestamp(text)
		want, err := time.Parse(time.RFC3339Nano, text)
		if _, zone := want.Zone(); err == nil && (ok || want.Format(time.RFC3339Nano) == text && zone*zone < 86400*86400) {
			if !ok || !wall.Add(-offset).Equal(want) {
				t.Fatalf("got %v, %v, %v; want %v", wall, offset, ok, want)
			}
		}
		for _, digits := range []int{0, 3, 9} {
			short, isUTC := AppendUTC(nil, text, digits)
			if isUTC && (!ok || offset != 0 || string(short) != wall.Truncate(unit[digits]).Format("2006-01-02 15:04:05.999999999")) {
				t.Fatalf("AppendUTC gives %s", short)
			}
		}
		if !ok {
			return
		}
		year, month, day := wall.Date()
		clock := wall.Sub(time.Date(year, month, day, 0, 0, 0, 0, time.UTC))
		got := string(AppendClock(append(AppendDate(nil, year, month, day), ' '), clock, 9))
		if got != wall.Format("2006-01-02 15:04:05.999999999") || got[:10] != text[:10] {
			t.Fatalf("read as %v, written as %s", wall, got)
		}
	})
}

func FuzzClock(f *testing.F) {
	for _, seed := range []string{"9:05", "-838:59:59.000001", "24:00:00", "1000:00", ":00", "10:60", "-0:00:00.1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		clock, ok := ParseClock(text)
		if !ok {
			return
		}
		units := strings.SplitN(strings.Replace(text, ",", ".", 1)+":0", ":", 4)
		want, err := time.ParseDuration(units[0] + "h" + units[1] + "m" + units[2] + "s")
		again, _ := ParseClock(string(AppendClock(nil, clock, 9)))
		if err != nil || (clock-want).Abs() > 1 || again != clock {
			t.Fatalf("got %v, then %v; want %v (%v)", clock, again, want, err)
		}
	})
}

// FuzzNextJSONNumber holds the scan to encoding/json's tokens.
func FuzzNextJSONNumber(f *testing.F) {
	f.Add(`{"a\"1":[-1.5e+3,"2\\",true,0],"e":7}`)
	f.Fuzz(func(t *testing.T, text string) {
		var got, want []string
		for number, rest := NextJSONNumber(text); number != ""; number, rest = NextJSONNumber(rest) {
			got = append(got, number)
		}
		if !json.Valid([]byte(text)) {
			return
		}
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			if number, ok := token.(json.Number); ok {
				want = append(want, number.String())
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
