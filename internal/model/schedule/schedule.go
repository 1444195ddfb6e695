// Package schedule works out which weekly window is open at a given moment.
// It keeps no state, so it is right after any amount of downtime.
package schedule

import (
	"errors"
	"slices"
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

var zones sync.Map

// Zone loads a time zone. The empty name is UTC.
func Zone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, errors.New(`must be an IANA time zone, such as "Europe/Paris" or "UTC"`)
	}
	zones.Store(name, zone)
	return zone, nil
}

// At returns the schedule in force at now, or nil, and the next time at which
// that changes, or zero if it never does. Invalid schedules never open.
func At(schedules []v1alpha1.Schedule, now time.Time) (active *v1alpha1.Schedule, next time.Time) {
	var windows []window
	var edges []time.Time
	for i := range schedules {
		for _, w := range around(&schedules[i], now) {
			windows, edges = append(windows, w), append(edges, w.opens, w.closes)
		}
	}
	inForce := func(t time.Time) *v1alpha1.Schedule {
		for _, w := range windows {
			if !t.Before(w.opens) && t.Before(w.closes) {
				return w.schedule
			}
		}
		return nil
	}
	active = inForce(now)
	slices.SortFunc(edges, time.Time.Compare)
	for _, edge := range edges {
		if edge.After(now) && edge.Sub(now) < lookAhead*day && inForce(edge) != active {
			return active, edge.UTC()
		}
	}
	return active, time.Time{}
}

// lookAhead is in days. It covers two weeks, since daylight saving can skip a short window once.
const lookAhead = 15

type window struct {
	schedule      *v1alpha1.Schedule
	opens, closes time.Time
}

// around returns a schedule's windows from yesterday until past lookAhead.
func around(s *v1alpha1.Schedule, now time.Time) []window {
	start, startErr := ParseTimeOfDay(s.Start)
	end, endErr := ParseTimeOfDay(s.End)
	zone, zoneErr := Zone(s.TimeZone)
	if errors.Join(startErr, endErr, zoneErr) != nil {
		return nil
	}
	if end < start {
		end += day
	}
	var windows []window
	today := wallClock(now.In(zone)).Truncate(day)
	for offset := -1; offset <= lookAhead+1; offset++ {
		if date := today.AddDate(0, 0, offset); len(s.Days) == 0 || slices.Contains(s.Days, Days[date.Weekday()]) {
			windows = append(windows, window{s, firstShowing(date.Add(start), zone), firstShowing(date.Add(end), zone)})
		}
	}
	return windows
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
		if t = t.Add(wall.Sub(wallClock(t))); !change.IsZero() && !t.Before(change) {
			t = change
		}
	}
	return t
}
