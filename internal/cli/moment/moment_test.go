package moment

import (
	"strings"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	// It is a Wednesday, and the clocks go forward on Sunday.
	now := time.Date(2030, time.March, 27, 10, 30, 0, 0, paris)
	for text, want := range map[string]string{
		"now":                               "Wed 27 Mar 2030 10:30 CET (09:30 UTC)",
		"+90m":                              "Wed 27 Mar 2030 12:00 CET (11:00 UTC)",
		"in 7d":                             "Wed 3 Apr 2030 11:30 CEST (09:30 UTC)",
		"2030-11-29T08:00:00Z":              "Fri 29 Nov 2030 08:00 UTC",
		"2030-11-29T08:00:05.5-05:00":       "(13:00:05 UTC)",
		"2030-11-29T08:00Z":                 "Fri 29 Nov 2030 08:00 UTC",
		"2030-11-29 08:00 +0530":            "Fri 29 Nov 2030 08:00 +0530 (02:30 UTC)",
		"2030-11-29T08:00":                  "Fri 29 Nov 2030 08:00 CET (07:00 UTC)",
		"2030-11-29":                        "Fri 29 Nov 2030 00:00 CET (Thu 23:00 UTC)",
		"2030-11-29 24:00 utc":              "Sat 30 Nov 2030 00:00 UTC",
		"2030-07-04 8:00 America/New_York":  "Thu 4 Jul 2030 08:00 EDT (12:00 UTC)",
		"2030-07-04 America/New_York":       "Thu 4 Jul 2030 00:00 EDT (04:00 UTC)",
		"tomorrow noon":                     "Thu 28 Mar 2030 12:00 CET",
		"today 09:00":                       "Wed 27 Mar 2030 09:00 CET",
		"tomorrow 08:00 Pacific/Honolulu":   "Wed 27 Mar 2030 08:00 HST",
		"18:00":                             "Wed 27 Mar 2030 18:00 CET",
		"9am":                               "Thu 28 Mar 2030 09:00 CET",
		"Friday, 6:30 PM":                   "Fri 29 Mar 2030 18:30 CET",
		"wed 11:00":                         "Wed 27 Mar 2030 11:00 CET",
		"wed 10:00":                         "Wed 3 Apr 2030 10:00 CEST (08:00 UTC)",
		"sun 08:00":                         "Sun 31 Mar 2030 08:00 CEST (06:00 UTC)",
		"sun 02:30":                         "error: the clocks of Europe/Paris skip 02:30 on 31 March",
		"2030-11-29 08:00 EST":              "error: EST can mean more than one thing",
		"2030-11-29 08:00 Europe/Marseille": "error: Europe/Marseille must be an IANA time zone",
		"2030-11-29 08:00 +99:00":           "error: +99:00 is no offset",
		"11/12/2030":                        "error: write a time such as",
		"2030-02-30":                        "error: write a time such as",
		"fri 25:00":                         "error: write a time such as",
		"fri 8":                             "error: write a time such as",
		"-2h":                               "error: write a time such as",
		"":                                  "error: write a time such as",
	} {
		at, err := Parse(text, now, now)
		got := Show(at)
		if err != nil {
			got = "error: " + err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestAnEndGoesByItsStart(t *testing.T) {
	now := time.Date(2030, time.March, 27, 10, 30, 0, 0, time.UTC)
	start, err := Parse("2030-11-29 08:00 Asia/Tokyo", now, now)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{"mon": "Mon 2 Dec 2030 00:00 JST", "07:00": "Sat 30 Nov 2030 07:00 JST", "2030-12-01 12:00": "Sun 1 Dec 2030 12:00 JST"} {
		if end, err := Parse(text, now, start); err != nil || !strings.HasPrefix(Show(end), want) {
			t.Errorf("%q gives %s, %v, want %s", text, Show(end), err, want)
		}
	}
}
