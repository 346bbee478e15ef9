package value

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/sluice/sluice/jdbc/internal/literal"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

func (c Cell) parseTimestamp(s string) {
	if c.column.Kind == schema.Timestamp {
		if text, ok := literal.AppendUTC(c.row.Text, s, c.column.Scale); ok {
			c.setAppended(FormText, text)
			return
		}
	}
	wall, offset, ok := literal.ParseTimestamp(strings.TrimSpace(s))
	if !ok {
		wall, offset, ok = literal.ParseSpelledDate(strings.TrimSpace(s))
	}
	if word := strings.TrimSpace(s); c.column.NonFinite && strings.EqualFold(strings.TrimPrefix(word, "-"), "infinity") {
		c.setAppended(FormText, append(c.row.Text, strings.ToLower(word)...))
		return
	}
	if !ok {
		c.refuseValue(s, "is not a date or timestamp such as 2006-01-02 or 2006-01-02T15:04:05Z")
		return
	}
	c.setTimestamp(wall, offset)
}

// setTimestamp cuts the fraction itself, since MySQL and PostgreSQL would round
// the last instant of a day into the next.
func (c Cell) setTimestamp(wall time.Time, offset time.Duration) {
	t := wall
	if c.column.Kind == schema.Timestamp || sinceMidnight(wall) != 0 {
		t = wall.Add(-offset)
	}
	year, month, day := t.Date()
	if year < 1 || year > 9999 {
		c.refuseValue(t.Format(time.RFC3339), "is outside the years 1 to 9999")
		return
	}
	text := literal.AppendDate(c.row.Text, year, month, day)
	if c.column.Kind == schema.Timestamp {
		text = literal.AppendClock(append(text, ' '), sinceMidnight(t), c.column.Scale)
	}
	c.setAppended(FormText, text)
}

func sinceMidnight(t time.Time) time.Duration {
	const day = 24 * 60 * 60
	return time.Duration((t.Unix()%day+day)%day)*time.Second + time.Duration(t.Nanosecond())
}

func (c Cell) parseClock(s string) {
	clock, ok := literal.ParseClock(strings.TrimSpace(s))
	// The server checks the range of a duration.
	if !ok || !c.column.Duration && (clock < 0 || clock > 24*time.Hour) {
		c.refuseValue(s, "is not a time of day such as 15:04:05")
		return
	}
	c.setClock(clock)
}

func (c Cell) setClock(clock time.Duration) {
	c.setAppended(FormText, literal.AppendClock(c.row.Text, clock, c.column.Scale))
}

// duration sets a length of time where the column holds one, and else its nanoseconds.
func (c Cell) duration(d time.Duration) {
	switch {
	case c.column.Structure == schema.Interval: // where a bare number would count seconds
		c.untypedText(fmt.Sprintf("%d hours %d minutes %.6f seconds", d/time.Hour, d%time.Hour/time.Minute, (d % time.Minute).Truncate(time.Microsecond).Seconds()))
	case c.column.Kind == schema.Time && d.Abs() < 1000*time.Hour:
		c.parseClock(literal.View(literal.AppendClock(nil, d, 9)))
	default:
		c.Int(int64(d))
	}
}

// fractionOfSeconds matches as in 10:00:00.5 and in 0.5 seconds.
var fractionOfSeconds = regexp.MustCompile(`(:\d\d)\.(\d+)|\.(\d+)(\s*[sS])`)

// cutSeconds leaves so many digits after the seconds of a time or an interval.
func cutSeconds(s string, digits int) string {
	return fractionOfSeconds.ReplaceAllStringFunc(s, func(match string) string {
		parts := fractionOfSeconds.FindStringSubmatch(match)
		fraction := parts[2] + parts[3]
		return parts[1] + "." + fraction[:min(len(fraction), digits)] + "0" + parts[4]
	})
}
