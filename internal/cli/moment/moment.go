// Package moment reads points in time as people type them, and shows them back.
package moment

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/headroom-dev/headroom/internal/model/duration"
	"github.com/headroom-dev/headroom/internal/model/schedule"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var (
	errSyntax = errors.New(`write a time such as "2030-11-29 08:00", "fri 6pm Europe/Paris", "tomorrow 08:00 UTC", "+2h" or 2030-11-29T08:00:00Z`)
	// offset is a zone that is given as a number, after a time of day.
	offset = regexp.MustCompile(`(?i)(:\d\d|[ap]m) ?(z|[+-]\d\d:?\d\d)$`)
	// dateWithT is the start of a time in the manner of RFC 3339.
	dateWithT = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[Tt]`)
)

// Parse reads a time. One that names no zone is in from's, and a weekday or a bare time of day is the next one after from.
// "now", "today", "tomorrow" and a duration go by now.
func Parse(text string, now, from time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "now") {
		return now.In(from.Location()), nil
	}
	if span, err := duration.Parse(strings.TrimPrefix(text, "in ")); err == nil && span > 0 {
		return now.Add(span).In(from.Location()), nil
	}
	if exact, err := time.Parse(time.RFC3339, text); err == nil {
		return exact, nil
	}
	words, zone, err := cutZone(dateWithT.ReplaceAllString(text, "$1 "), from.Location())
	if err != nil || len(words) == 0 {
		return time.Time{}, errors.Join(err, errSyntax)
	}
	day, every, named := parseDay(strings.TrimSuffix(words[0], ","), now.In(zone), from.In(zone))
	if named {
		words = words[1:]
	}
	clock, err := parseClock(strings.ToLower(strings.Join(words, "")))
	if err != nil {
		return time.Time{}, err
	}
	// wall is what the zone's clocks show, held in UTC so that adding to it skips no hour.
	wall := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, time.UTC).Add(clock)
	if every > 0 && !inZone(wall, zone).After(from) {
		wall = wall.AddDate(0, 0, every)
	}
	result := inZone(wall, zone)
	if result.Format(time.DateTime) != wall.Format(time.DateTime) {
		return time.Time{}, fmt.Errorf("the clocks of %s skip %s for daylight saving; give another time", zone, wall.Format("15:04 on 2 January"))
	}
	return result, nil
}

func inZone(wall time.Time, zone *time.Location) time.Time {
	return time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), 0, zone)
}

// cutZone returns the words before a zone, and that zone or else the usual one.
func cutZone(text string, usual *time.Location) ([]string, *time.Location, error) {
	if at := offset.FindStringSubmatchIndex(text); at != nil {
		parsed, err := time.Parse("Z0700", strings.ToUpper(strings.ReplaceAll(text[at[4]:], ":", "")))
		if err != nil {
			return nil, nil, fmt.Errorf("%s is no offset from UTC", text[at[4]:])
		}
		_, seconds := parsed.Zone()
		return strings.Fields(text[:at[3]]), time.FixedZone("", seconds), nil
	}
	words := strings.Fields(text)
	if len(words) < 2 {
		return words, usual, nil
	}
	before, last := words[:len(words)-1], words[len(words)-1]
	switch {
	case strings.EqualFold(last, "UTC"), strings.EqualFold(last, "GMT"):
		return before, time.UTC, nil
	case strings.Contains(last, "/"):
		zone, err := schedule.Zone(last)
		if err != nil {
			return nil, nil, fmt.Errorf("%s %w", last, err)
		}
		return before, zone, nil
	case len(last) > 2 && strings.HasSuffix(last, "T"):
		// CST is three different zones, and people write EST in July.
		return nil, nil, fmt.Errorf("%s can mean more than one thing; name the zone as in America/New_York", last)
	default:
		return words, usual, nil
	}
}

// parseDay returns the day that a word names, or else from's. every is the number of days after which it comes round, or 0.
func parseDay(word string, now, from time.Time) (day time.Time, every int, named bool) {
	if date, err := time.Parse(time.DateOnly, word); err == nil {
		return date, 0, true
	}
	if ahead, known := map[string]int{"today": 0, "tomorrow": 1}[strings.ToLower(word)]; known {
		return daysAfter(now, ahead), 0, true
	}
	if weekday, known := schedule.ParseDay(v1alpha1.Weekday(word)); known {
		return daysAfter(from, int(weekday-from.Weekday()+7)%7), 7, true
	}
	return from, 1, false
}

func daysAfter(t time.Time, days int) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day()+days, 0, 0, 0, 0, time.UTC)
}

// parseClock returns the time on the clock since midnight. No text is midnight.
func parseClock(text string) (time.Duration, error) {
	if clock, known := map[string]time.Duration{"": 0, "noon": 12 * time.Hour, "24:00": 24 * time.Hour}[text]; known {
		return clock, nil
	}
	for _, layout := range []string{"15:04", time.TimeOnly, "3pm", "3:04pm"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.Sub(time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC)), nil
		}
	}
	return 0, errSyntax
}

// Show writes a time with its zone, and in UTC too if that differs.
func Show(t time.Time) string {
	clock := "15:04"
	if t.Second() != 0 {
		clock = time.TimeOnly
	}
	utc := t.UTC()
	if _, seconds := t.Zone(); seconds == 0 {
		return utc.Format("Mon 2 Jan 2006 " + clock + " UTC")
	}
	also := clock
	if utc.Day() != t.Day() {
		also = "Mon " + clock
	}
	return t.Format("Mon 2 Jan 2006 "+clock+" MST") + utc.Format(" ("+also+" UTC)")
}
