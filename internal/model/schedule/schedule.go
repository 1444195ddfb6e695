// Package schedule works out which weekly window is open at a given moment.
// It keeps no state, so it is right after any amount of downtime.
package schedule

import (
	"errors"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const day = 24 * time.Hour

// Days lists the days of the week in the order of time.Weekday.
var Days = []v1alpha1.Weekday{
	v1alpha1.Sunday, v1alpha1.Monday, v1alpha1.Tuesday, v1alpha1.Wednesday, v1alpha1.Thursday, v1alpha1.Friday, v1alpha1.Saturday,
}

// ParseDay reads the name of a day in any case: in full, or its first three letters or more, as in "Tues".
func ParseDay(name v1alpha1.Weekday) (time.Weekday, bool) {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if full := day.String(); len(name) >= 3 && len(name) <= len(full) && strings.EqualFold(string(name), full[:len(name)]) {
			return day, true
		}
	}
	return 0, false
}

// Includes reports whether one of some names stands for a day.
func Includes(names []v1alpha1.Weekday, day time.Weekday) bool {
	return slices.ContainsFunc(names, func(name v1alpha1.Weekday) bool {
		named, known := ParseDay(name)
		return known && named == day
	})
}

// ParseTimeOfDay reads "08:00" as the time on the clock since midnight.
func ParseTimeOfDay(text string) (time.Duration, error) {
	if text == "24:00" {
		return day, nil
	}
	t, err := time.Parse("15:04", text)
	if err != nil {
		return 0, errors.New(`must be a time of day on the 24-hour clock, such as "08:00"`)
	}
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute, nil
}

// zones holds only names that loaded, each in its one spelling, so it is no larger than the zone database.
var zones sync.Map

var errZone = errors.New(`must be an IANA time zone, such as "Europe/Paris" or "UTC"`)

// Zone loads a time zone. The empty name is UTC.
func Zone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	// Where there are zone files, LoadLocation takes any path to one, such as "Europe/.//Paris".
	if name != "" && name != path.Clean(name) {
		return nil, errZone
	}
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, errZone
	}
	zones.Store(name, zone)
	return zone, nil
}

// lookAhead is in days. It covers two weeks, since daylight saving can skip a short window once.
const lookAhead = 15

// At returns the schedule in force at now, or nil, and the next time at which that changes, or zero if
// it never does. The first listed wins. Invalid schedules never open. Its cost is linear in the schedules.
func At(schedules []v1alpha1.Schedule, now time.Time) (active *v1alpha1.Schedule, next time.Time) {
	horizon := now.Add(lookAhead * day)
	next = horizon
	for i := range schedules {
		open, until := stateAt(&schedules[i], now, next)
		next = until
		if open {
			active = &schedules[i]
			break
		}
	}
	if next.Equal(horizon) {
		return active, time.Time{}
	}
	return active, next.UTC()
}

// stateAt reports whether a schedule is open at now, and until when that holds, up to horizon.
func stateAt(s *v1alpha1.Schedule, now, horizon time.Time) (open bool, until time.Time) {
	until = now
	for opens, closes := range windows(s, now) {
		switch {
		case !closes.After(until) || !closes.After(opens):
		case !opens.After(until):
			open, until = true, closes
		case open:
			return true, earlier(until, horizon)
		default:
			return false, earlier(opens, horizon)
		}
		if !until.Before(horizon) {
			break
		}
	}
	if open {
		return true, earlier(until, horizon)
	}
	return false, horizon
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// windows yields when a schedule opens and closes, in order, from yesterday until past lookAhead.
func windows(s *v1alpha1.Schedule, now time.Time) iter.Seq2[time.Time, time.Time] {
	return func(yield func(opens, closes time.Time) bool) {
		start, startErr := ParseTimeOfDay(s.Start)
		end, endErr := ParseTimeOfDay(s.End)
		zone, zoneErr := Zone(s.TimeZone)
		if errors.Join(startErr, endErr, zoneErr) != nil {
			return
		}
		if end < start {
			end += day
		}
		today := wallClock(now.In(zone)).Truncate(day)
		for offset := -1; offset <= lookAhead+1; offset++ {
			date := today.AddDate(0, 0, offset)
			if len(s.Days) > 0 && !Includes(s.Days, date.Weekday()) {
				continue
			}
			if !yield(firstShowing(date.Add(start), zone), firstShowing(date.Add(end), zone)) {
				return
			}
		}
	}
}

// wallClock returns what t's clock shows, as a time in UTC.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstShowing returns the first moment at which the zone's clock shows wall or
// later. time.Date leaves it open which side of a clock change it picks.
func firstShowing(wall time.Time, zone *time.Location) time.Time {
	t := wall.Add(-day).In(zone)
	for wallClock(t).Before(wall) {
		_, change := t.ZoneBounds()
		next := t.Add(wall.Sub(wallClock(t)))
		// On the last day of a leap year, ZoneBounds can give an end that has passed.
		if change.After(t) {
			next = earlier(next, change)
		}
		t = next
	}
	return t
}
