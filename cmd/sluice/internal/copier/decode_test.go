package copier

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
)

const (
	columns = "customer VARCHAR(40), amount DECIMAL(12,2), paid BOOLEAN, placed DATETIME, note TEXT, extra JSON, twice INT AS (2*id)"
	sample  = `{"id":123456,"customer":"customer-1234","amount":1234.56,"paid":true,` +
		`"placed":"2026-01-01T12:00:00Z","note":"größe \"L\"","extra":{"a":[1,2]}}`
	testLimit = 1 << 20
)

func describe(t testing.TB, key string) *jdbc.Table {
	t.Helper()
	db := testenv.Shared().Database(t, testenv.SQLite)
	db.Exec(t, "CREATE TABLE items (id BIGINT, "+columns+key+")")
	table, err := jdbc.Describe(t.Context(), db.DB, "items")
	if err != nil {
		t.Fatal(err)
	}
	return table
}

type memoryTags map[[2]string]bool

func (m memoryTags) Tag(topic, tag string) error { m[[2]string{topic, tag}] = true; return nil }

func (m memoryTags) Tagged(topic, tag string) bool { return m[[2]string{topic, tag}] }

func decoderFor(table *jdbc.Table, ignoreUnknown bool) *decoder {
	d := newDecoder(Config{IgnoreUnknownFields: ignoreUnknown, MaxRecordBytes: testLimit}, memoryTags{})
	d.follow(table)
	return d
}

// refusal returns why the record is bad, or nil.
func refusal(d *decoder, key, value []byte) error {
	row := d.table.NewRow()
	if err := d.decode(row, &kafka.Record{Key: key, Value: value}); err != nil {
		return err
	}
	return row.Err()
}

func expectRefusal(t *testing.T, input string, err error, want string) {
	t.Helper()
	got := fmt.Sprint(err)
	if (err == nil) != (want == "") || !strings.Contains(got, want) || len(got) > 300 {
		t.Errorf("%.60q: got %.400q, want %q", input, got, want)
	}
}

func TestValues(t *testing.T) {
	nested := func(depth int) string {
		return `{"note":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	d := decoderFor(describe(t, ""), false)
	for value, want := range map[string]string{
		sample:                             "",
		"{}":                               "",
		"\uFEFF\t{ \"\\u0049D\" : 1 }\r\n": "",
		`{"extra":"text"}`:                 "",
		`{"extra":{"a":1,"a":2}}`:          "",
		nested(10_000):                     "",
		nested(10_001):                     "depth",
		"":                                 "empty",
		"\r\n":                             "empty",
		"null":                             "not a JSON object",
		`[{"id":1}]`:                       "not a JSON object",
		"\x1b[2J":                          `"\x1b[2J"`,
		"\x00\x00\x00\x00\x01{}":           "Schema Registry",
		`{"id":1`:                          "ends before",
		`{"id":1,}`:                        "at byte 7",
		`{"id":1}{"id":2}`:                 "more follows",
		`{"id":NaN}`:                       "invalid JSON",
		"{\"note\":\"caf\xe9\"}":           "UTF-8",
		`{"note":"\ud83c"}`:                "surrogate",
		`{"id":1,"id":1}`:                  "twice",
		`{"id":null,"ID":1}`:               "twice",
		`{"id":[1]}`:                       "JSON or text column",
		`{"colour":1}`:                     "--ignore-unknown-fields",
		`{"twice":2}`:                      "--ignore-unknown-fields",
		`{"colour":1,`:                     "ends before",

		`{"` + strings.Repeat("n", 5000) + `":1}`:           "--ignore-unknown-fields",
		`{"note":"` + strings.Repeat("n", testLimit) + `"}`: "--max-record-bytes",
	} {
		expectRefusal(t, value, refusal(d, []byte("key"), []byte(value)), want)
	}
}

func TestTombstoneKeys(t *testing.T) {
	for primary, cases := range map[string]map[string]string{
		"": {"1": "has none"},
		", PRIMARY KEY (id)": {
			"1": "", `{"Id":1}`: "", "abc": `"abc"`, "1.5": "exactly", `{"note":1}`: `"note" is not one`,
		},
		", PRIMARY KEY (customer)": {
			`{"shop":1,"customer":"a"}`: `"shop" is not one`, "{}": "it has 0",
		},
		", PRIMARY KEY (id, customer)": {
			`{"customer":"a","id":"1"}`: "",
			"1":                         "not a JSON object",
			`{"id":1}`:                  "it has 1",
			`{"id":1,"ID":2}`:           "twice",
			`{"id":1,"note":"a"}`:       `"note" is not one`,
			`{"id":1,"customer":null}`:  "NULL",
		},
	} {
		d := decoderFor(describe(t, primary), true)
		for key, want := range cases {
			expectRefusal(t, key, refusal(d, []byte(key), nil), want)
		}
		if refusal(d, nil, nil) == nil {
			t.Error("a tombstone without a key was taken")
		}
	}
}

func TestSpellingsOfATextKeyDeleteTheSameRow(t *testing.T) {
	table := describe(t, ", PRIMARY KEY (customer)")
	d := decoderFor(table, false)
	for key, text := range map[string]string{
		`a`: `a`, `"a"`: `a`, " \"\\u0061\"\n": `a`, `{"customer":"a"}`: `a`, `1.50`: `1.50`, `null`: `null`,
		`"a" b`: `"a" b`, `{0-1}`: `{0-1}`, `{"customer":"\"a\""}`: `"a"`,
	} {
		got, want := table.NewRow(), table.NewRow()
		want.At(table.Key[0]).Text([]byte(text))
		if err := d.decode(got, &kafka.Record{Key: []byte(key)}); err != nil || !got.SameKey(want) {
			t.Errorf("the key %s does not delete the row %s: %v", key, text, err)
		}
	}
}

func TestRememberedNamesAreBounded(t *testing.T) {
	d := decoderFor(describe(t, ""), true)
	for i := range 2 * maxKnownNames {
		expectRefusal(t, "a new name", refusal(d, nil, fmt.Appendf(nil, `{"id":1,"field%d":1}`, i)), "")
	}
	if len(d.fields) > maxKnownNames {
		t.Errorf("%d names are remembered", len(d.fields))
	}
	expectRefusal(t, "a late name", refusal(d, nil, []byte(`{"id":"abc"}`)), `column "id"`)
}

func decodeSample(t testing.TB, sample string) func() {
	table := describe(t, "")
	d, row, record := decoderFor(table, false), table.NewRow(), &kafka.Record{Value: []byte(sample)}
	return func() {
		row.Reset()
		if err := d.decode(row, record); err != nil || row.Err() != nil {
			t.Fatal(err, row.Err())
		}
	}
}

func TestDecodingDoesNotAllocate(t *testing.T) {
	for _, sample := range []string{sample, flatSample} {
		if allocations := testing.AllocsPerRun(100, decodeSample(t, sample)); allocations > 0 {
			t.Errorf("%v allocations for each record like %s", allocations, sample)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	for name, sample := range map[string]string{"nested": sample, "flat": flatSample} {
		b.Run(name, func(b *testing.B) {
			decode := decodeSample(b, sample)
			b.SetBytes(int64(len(sample)))
			b.ReportAllocs()
			for b.Loop() {
				decode()
			}
		})
	}
}

const flatSample = `{"id":123456,"customer":"customer-1234","amount":1234.56,"paid":true,"note":"größe L"}`

func TestRecordsOfOneLayoutMatchIt(t *testing.T) {
	d := decoderFor(describe(t, ""), false)
	expectRefusal(t, "the first", refusal(d, nil, []byte(flatSample)), "")
	if !d.layout.match([]byte(`{"id":-7,"customer":"","amount":1e2,"paid":null,"note":"a longer note, in ASCII"}`)) {
		t.Error("the second does not match")
	}
	expectRefusal(t, "a bad value", refusal(d, nil, []byte(strings.Replace(flatSample, "123456", "1.5", 1))), `column "id"`)
	for range 2 {
		expectRefusal(t, "an unknown field", refusal(d, nil, []byte(`{"size":1}`)), "has no column")
	}
}

// Whatever record came before, the next must give the row that jsontext alone gives.
func FuzzLayout(f *testing.F) {
	for _, value := range []string{
		`0`, `-0`, `01`, `-`, `1.`, `1.50`, `.5`, `1e5`, `1E+5`, `1e`, `1e-`, `+1`, `true`, `tru`, `null`, `falsey`, `[1]`, ``,
		`""`, `"`, `"seven b"`, `"over eight bytes"`, `"over eight \"bytes"`, `"\ud800"`, "\"over eight\tbytes\"", "\"\xff\"", "\"over eight \xc3\"", `"größe größe"`,
	} {
		f.Add([]byte(`{ "note": 1, "x":2 }`), []byte(`{ "note": `+value+`, "x":`+value+` }`))
	}
	f.Add([]byte(flatSample), []byte(flatSample))
	for _, alike := range []string{`{"no_te":1,"note":2}`, `{"note":1,"no_te":2}`, `{"no_te":1,"not_e":2}`, `{"no_te":1,"x":2}`} {
		f.Add([]byte(alike), []byte(alike))
	}
	table := describe(f, "")
	f.Fuzz(func(t *testing.T, before, record []byte) {
		fresh, primed := decoderFor(table, true), decoderFor(table, true)
		_ = refusal(primed, nil, before)
		want, got := table.NewRow(), table.NewRow()
		wantErr, gotErr := fresh.decode(want, &kafka.Record{Value: record}), primed.decode(got, &kafka.Record{Value: record})
		if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v; want %+v, %v", got, gotErr, want, wantErr)
		}
	})
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{sample, `{"ID":"1e3","placed":"2026-01-01 00:00:00.5+01"}`, "\uFEFF{} ", `{"a":[{}]}`} {
		f.Add([]byte(seed))
	}
	d := decoderFor(describe(f, ", PRIMARY KEY (id, customer)"), true)
	f.Fuzz(func(t *testing.T, input []byte) {
		if input == nil {
			return
		}
		original := bytes.Clone(input)
		value := jsontext.Value(bytes.TrimPrefix(original, byteOrderMark))
		isObject := value.IsValid(jsontext.AllowDuplicateNames(true)) && value.Kind() == jsontext.KindBeginObject
		err := d.decode(d.table.NewRow(), &kafka.Record{Value: input})
		if (err == nil || strings.HasPrefix(err.Error(), "none of its fields")) != (isObject || isBlank(input)) {
			t.Errorf("got %v, though being a JSON object is %t", err, isObject)
		}
		if refusal(d, input, nil) == nil && !isObject {
			t.Error("taken as a composite key")
		}
		if !bytes.Equal(input, original) {
			t.Error("the record was changed, and would be dead-lettered so")
		}
		expectRefusal(t, "the record after", refusal(d, nil, []byte(sample)), "")
	})
}
