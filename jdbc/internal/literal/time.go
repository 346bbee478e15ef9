package literal

import (
	"strings"
	"time"
)

// The layouts of package time would need a dozen tries for these spellings,
// each failure allocating, and formatting by layout costs more than a row's
// other columns together.

// ParseTimestamp reads an RFC 3339 or SQL timestamp, or a bare date. It returns
// the wall clock as if in UTC, and the zone's offset, which is 0 if none is given.
func ParseTimestamp(text string) (wall time.Time, offset time.Duration, ok bool) {
	s := scanner{rest: text}
	year := s.number(4, 9999)
	s.expect("-")
	month := time.Month(s.number(2, 12))
	s.expect("-")
	day := s.number(2, 31)
	var clock time.Duration
	if s.accept("Tt ") {
		clock = s.clock(2, 23)
		offset = s.zone()
	}
	wall = time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	// time.Date carries 30 February into March.
	exists := month > 0 && day > 0 && (day <= 28 || wall.Day() == day)
	return wall.Add(clock), offset, exists && s.done()
}

// AppendUTC is a short cut for the common case, a timestamp with seconds that is
// already in UTC: it appends what AppendDate, a space and AppendClock would.
func AppendUTC(dst []byte, text string, digits int) ([]byte, bool) {
	const date, whole = len("2006-01-02"), len("2006-01-02T15:04:05")
	if len(text) < whole || text[4] != '-' || text[7] != '-' || text[date] != 'T' && text[date] != ' ' || text[13] != ':' || text[16] != ':' {
		return nil, false
	}
	pair := func(i int) uint {
		tens, ones := uint(text[i]-'0'), uint(text[i+1]-'0')
		if tens > 9 || ones > 9 {
			return 100
		}
		return 10*tens + ones
	}
	// 29 February and the first century go the long way.
	month := pair(5) - 1
	if pair(0)-1 > 98 || pair(2) > 99 || month > 11 || pair(8)-1 >= daysIn[month] || pair(11) > 23 || pair(14) > 59 || pair(17) > 59 {
		return nil, false
	}
	end, rest := whole, text[whole:]
	if len(rest) > 1 && rest[0] == '.' && rest[1]-'0' <= 9 {
		var fraction string
		fraction, rest = cutDigits(rest[1:])
		kept := len(strings.TrimRight(fraction[:min(len(fraction), digits)], "0"))
		end += kept + min(kept, 1)
	}
	if rest != "Z" && rest != "" && rest != "+00:00" {
		return nil, false
	}
	dst = append(dst, text[:end]...)
	dst[len(dst)-end+date] = ' '
	return dst, true
}

var daysIn = [12]uint{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// ParseClock reads [-]H:MM[:SS[.fraction]], with up to 999 hours.
func ParseClock(text string) (time.Duration, bool) {
	negative, text := cutSign(text)
	s := scanner{rest: text}
	clock := s.clock(min(max(strings.IndexByte(text, ':'), 1), 3), 999)
	if negative {
		clock = -clock
	}
	return clock, s.done()
}

type scanner struct {
	rest   string
	failed bool
}

func (s *scanner) done() bool { return !s.failed && s.rest == "" }

// accept skips the next byte if it is one of these.
func (s *scanner) accept(these string) bool {
	for i := range len(these) {
		if s.rest != "" && s.rest[0] == these[i] {
			s.rest = s.rest[1:]
			return true
		}
	}
	return false
}

func (s *scanner) expect(these string) { s.failed = !s.accept(these) || s.failed }

func (s *scanner) number(width, limit int) (n int) {
	for i := range width {
		if i >= len(s.rest) || s.rest[i]-'0' > 9 {
			s.failed = true
			return 0
		}
		n = n*10 + int(s.rest[i]-'0')
	}
	s.rest = s.rest[width:]
	s.failed = s.failed || n > limit
	return n
}

func (s *scanner) clock(hourWidth, maxHour int) time.Duration {
	clock := time.Duration(s.number(hourWidth, maxHour)) * time.Hour
	s.expect(":")
	clock += time.Duration(s.number(2, 59)) * time.Minute
	if !s.accept(":") {
		return clock
	}
	clock += time.Duration(s.number(2, 59)) * time.Second
	if !s.accept(".,") {
		return clock
	}
	var fraction string
	fraction, s.rest = cutDigits(s.rest)
	s.failed = s.failed || fraction == ""
	for i := range min(len(fraction), 9) {
		clock += time.Duration(fraction[i]-'0') * unit[i+1]
	}
	return clock
}

func (s *scanner) zone() time.Duration {
	s.accept(" ")
	if s.rest == "" || s.accept("Zz") {
		return 0
	}
	if strings.EqualFold(s.rest, "UTC") || strings.EqualFold(s.rest, "GMT") {
		s.rest = ""
		return 0
	}
	negative := s.rest[0] == '-'
	s.expect("+-")
	offset := time.Duration(s.number(2, 23)) * time.Hour
	if s.accept(":") || s.rest != "" {
		offset += time.Duration(s.number(2, 59)) * time.Minute
	}
	// Go prints the zone's name after its offset.
	if name, ok := strings.CutPrefix(s.rest, " "); ok && len(name) >= 3 && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" {
		s.rest = ""
	}
	if negative {
		return -offset
	}
	return offset
}

// unit[i] is the worth of the i-th digit after a second's point.
var unit = [...]time.Duration{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// AppendDate appends YYYY-MM-DD, for a year from 0 to 9999.
func AppendDate(dst []byte, year int, month time.Month, day int) []byte {
	dst = appendPair(appendPair(dst, year/100), year%100)
	return appendPair(append(appendPair(append(dst, '-'), int(month)), '-'), day)
}

// AppendClock appends HH:MM:SS and the fraction, cut to at most 9 digits and
// without trailing zeros.
func AppendClock(dst []byte, clock time.Duration, digits int) []byte {
	if clock = clock.Truncate(unit[digits]); clock < 0 {
		dst, clock = append(dst, '-'), -clock
	}
	seconds, fraction := int(clock/time.Second), uint32(clock%time.Second)
	if seconds >= 100*3600 {
		dst = append(dst, byte('0'+seconds/(100*3600)))
	}
	dst = append(appendPair(dst, seconds/3600%100), ':')
	dst = appendPair(append(appendPair(dst, seconds/60%60), ':'), seconds%60)
	if fraction > 0 {
		dst = append(dst, '.')
	}
	for ; fraction > 0; fraction = fraction % 1e8 * 10 {
		dst = append(dst, byte('0'+fraction/1e8))
	}
	return dst
}

func appendPair(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

// ParseSpelledDate is [ParseTimestamp] for the other spellings of a date that
// leave no doubt which number is the month: year first, or with the month's name.
func ParseSpelledDate(text string) (wall time.Time, offset time.Duration, ok bool) {
	date, clock := text, ""
	if colon := strings.IndexByte(text, ':'); colon >= 0 {
		if start := strings.LastIndexAny(text[:colon], "Tt "); start >= 0 {
			date, clock = text[:start], text[start:]
		}
	}
	for _, layout := range []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2 2006", "January 2 2006",
	} {
		if day, err := time.Parse(layout, strings.ReplaceAll(date, ",", "")); err == nil {
			return ParseTimestamp(day.Format(time.DateOnly) + clock)
		}
	}
	return time.Time{}, 0, false
}
