package schedule

import (
	"archive/zip"
	"fmt"
	"go/build"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// embeddedZones returns the zones in the archive from which time/tzdata is made. The system's files,
// which LoadLocation prefers, list every change up to 2037, and so take other paths in package time.
func embeddedZones(t testing.TB) (all []*time.Location) {
	archive, err := zip.OpenReader(filepath.Join(build.Default.GOROOT, "lib", "time", "zoneinfo.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	for _, file := range archive.File {
		data, err := fs.ReadFile(archive, file.Name)
		if err != nil {
			t.Fatal(err)
		}
		zone, err := time.LoadLocationFromTZData(file.Name, data)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, zone)
	}
	if len(all) < 300 {
		t.Fatalf("the archive has only %d zones", len(all))
	}
	return all
}

// rulesOf lists a zone's offsets and changes from 2025 to 2100. Most zones share theirs with others.
func rulesOf(zone *time.Location) string {
	var rules strings.Builder
	for t := time.Date(2025, 1, 15, 0, 0, 0, 0, zone); t.Year() <= 2100; t = t.AddDate(0, 3, 0) {
		_, offset := t.Zone()
		_, end := t.ZoneBounds()
		fmt.Fprintln(&rules, offset, end.Unix())
	}
	return rules.String()
}

func TestEveryDayEndsInEveryZone(t *testing.T) {
	seen := map[string]bool{}
	for _, zone := range embeddedZones(t) {
		rules := rulesOf(zone)
		if seen[rules] {
			continue
		}
		seen[rules] = true
		// Most clocks change between 02:00 and 03:00.
		for wall := time.Date(2025, 1, 1, 2, 30, 0, 0, time.UTC); wall.Year() <= 2100; wall = wall.Add(day) {
			if got := firstShowing(wall, zone); wallClock(got).Before(wall) || !wallClock(got.Add(-time.Second)).Before(wall) {
				t.Fatalf("in %s, %s is not the first moment that shows %s", zone, got, wall)
			}
		}
	}
}

func TestZoneHasOneSpelling(t *testing.T) {
	for _, name := range []string{"Local", "Europe//Paris", "Europe/./Paris", "./UTC", "/etc/localtime", "../zoneinfo/UTC", "Mars/Olympus"} {
		_, err := Zone(name)
		if _, cached := zones.Load(name); err == nil || cached {
			t.Errorf("%q gave %v, and cached is %v", name, err, cached)
		}
	}
}

// inForce finds the open schedule the slow way.
func inForce(schedules []v1alpha1.Schedule, t time.Time) *v1alpha1.Schedule {
	for i := range schedules {
		for opens, closes := range windows(&schedules[i], t) {
			if !t.Before(opens) && t.Before(closes) {
				return &schedules[i]
			}
			if opens.After(t) {
				break
			}
		}
	}
	return nil
}

// FuzzAt holds that At names the open schedule, which stays so at every edge before next, and not at next.
func FuzzAt(f *testing.F) {
	all := embeddedZones(f)
	for i, zone := range all {
		zones.Store("embedded/"+zone.String(), zone)
		if name := zone.String(); name == "Europe/Paris" || name == "Pacific/Apia" || name == "Australia/Lord_Howe" {
			for _, date := range []string{"2028-12-20", "2028-12-31", "2011-12-29", "2026-03-28", "2026-10-03", "9999-12-31"} {
				now, _ := time.Parse(time.DateOnly, date)
				f.Add("02:15", "02:45", "00:00", "24:00", uint8(0), uint8(0x3e), uint16(i), now.Unix())
				f.Add("00:00", "24:00", "08:00", "08:00", uint8(0), uint8(0), uint16(i), now.Unix())
			}
		}
	}
	f.Fuzz(func(t *testing.T, start1, end1, start2, end2 string, days1, days2 uint8, zone uint16, seconds int64) {
		schedules := []v1alpha1.Schedule{{Start: start1, End: end1, TimeZone: "embedded/" + all[int(zone)%len(all)].String()}, {Start: start2, End: end2}}
		for i, days := range []uint8{days1, days2} {
			for n, name := range Days {
				if days>>n&1 == 1 {
					schedules[i].Days = append(schedules[i].Days, name)
				}
			}
		}
		now := time.Unix(max(seconds%(1<<38), 0), 0)
		active, next := At(schedules, now)
		if active != inForce(schedules, now) || !next.IsZero() && (!next.After(now) || inForce(schedules, next) == active) {
			t.Fatalf("at %s: %v until %s", now, active, next)
		}
		if next.IsZero() {
			next = now.Add(lookAhead * day)
		}
		for i := range schedules {
			for opens, closes := range windows(&schedules[i], now) {
				for _, edge := range []time.Time{opens, closes} {
					if edge.After(now) && edge.Before(next) && inForce(schedules, edge) != active {
						t.Fatalf("at %s: %v until %s, but that ends at %s", now, active, next, edge)
					}
				}
			}
		}
	})
}

// BenchmarkAt has the most schedules, and all of them closed.
func BenchmarkAt(b *testing.B) {
	schedules := make([]v1alpha1.Schedule, 32)
	for i := range schedules {
		schedules[i] = v1alpha1.Schedule{Start: "08:00", End: "09:00", TimeZone: "Europe/Paris"}
	}
	for b.Loop() {
		At(schedules, time.Date(2028, 12, 20, 12, 0, 0, 0, time.UTC))
	}
}
