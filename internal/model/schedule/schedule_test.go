package schedule_test

import (
	"testing"
	"time"

	"github.com/headroom-dev/headroom/internal/model/schedule"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func TestAt(t *testing.T) {
	office := v1alpha1.Schedule{Name: "office", Days: schedule.Days[1:6], Start: "08:00", End: "18:00"}
	night := v1alpha1.Schedule{Name: "night", Days: []v1alpha1.Weekday{"Fri"}, Start: "22:00", End: "2:00"}
	always := v1alpha1.Schedule{Name: "always", Start: "00:00", End: "24:00"}
	paris := v1alpha1.Schedule{Name: "paris", Start: "02:30", End: "04:00", TimeZone: "Europe/Paris"}
	york := v1alpha1.Schedule{Name: "york", Start: "02:30", End: "04:00", TimeZone: "America/New_York"}
	type all = []v1alpha1.Schedule
	for name, c := range map[string]struct {
		schedules         all
		now, active, next string
	}{
		"Friday noon":            {all{office}, "2026-01-02 12:00", "office", "2026-01-02 18:00"},
		"the opening moment":     {all{office}, "2026-01-02 08:00", "office", "2026-01-02 18:00"},
		"the closing moment":     {all{office}, "2026-01-02 18:00", "", "2026-01-05 08:00"},
		"Friday 19:00":           {all{office}, "2026-01-02 19:00", "", "2026-01-05 08:00"},
		"Saturday noon":          {all{office}, "2026-01-03 12:00", "", "2026-01-05 08:00"},
		"past midnight":          {all{night}, "2026-01-03 01:00", "night", "2026-01-03 02:00"},
		"not the night before":   {all{night}, "2026-01-02 01:00", "", "2026-01-02 22:00"},
		"the first listed wins":  {all{office, always}, "2026-01-02 07:00", "always", "2026-01-02 08:00"},
		"no change ever":         {all{always, office}, "2026-01-02 12:00", "always", "0001-01-01 00:00"},
		"skipped start, east":    {all{paris}, "2026-03-29 00:45", "", "2026-03-29 01:00"},
		"skipped start, west":    {all{york}, "2026-03-08 06:45", "", "2026-03-08 07:00"},
		"before a repeated hour": {all{paris}, "2026-10-25 00:15", "", "2026-10-25 00:30"},
		"in a repeated hour":     {all{paris}, "2026-10-25 01:15", "paris", "2026-10-25 03:00"},
	} {
		const layout = "2006-01-02 15:04"
		now, _ := time.Parse(layout, c.now)
		active, next := schedule.At(c.schedules, now)
		if active == nil {
			active = &v1alpha1.Schedule{}
		}
		if active.Name != c.active || next.Format(layout) != c.next {
			t.Errorf("%s: %q until %s, want %q until %s", name, active.Name, next.Format(layout), c.active, c.next)
		}
	}
}

func TestDaysInAnySpelling(t *testing.T) {
	tuesday := time.Date(2026, time.December, 29, 12, 0, 0, 0, time.UTC)
	for name, opens := range map[v1alpha1.Weekday]bool{
		"Tue": true, "tue": true, "TUESDAY": true, "Tuesday": true, "tues": true, "thursday": false, "Tu": false, "Tuesdays": false, "": false,
	} {
		active, _ := schedule.At([]v1alpha1.Schedule{{Days: []v1alpha1.Weekday{name}, Start: "08:00", End: "18:00"}}, tuesday)
		if (active != nil) != opens {
			t.Errorf("on a Tuesday, a window on %q is open: %v", name, active != nil)
		}
	}
}
