package servicetopology

import (
	"testing"
	"time"
)

func TestStampIsDueOnceForEachChange(t *testing.T) {
	for name, c := range map[string]struct{ record, trigger, topology, want string }{
		"never had a topology":   {},
		"stamped by another":     {trigger: "5"},
		"gains one":              {topology: "a", want: "1:a 100"},
		"keeps it":               {record: "1:a", trigger: "5", topology: "a"},
		"changes it":             {record: "1:a", trigger: "5", topology: "b", want: "1:b 100"},
		"twice within a second":  {record: "1:a", trigger: "100", topology: "b", want: "1:b 101"},
		"loses it":               {record: "1:a", trigger: "5", want: "1: 100"},
		"has lost it, and stays": {record: "1:", trigger: "5"},
	} {
		var got string
		if stamp := (target{record: c.record, trigger: c.trigger}).stamp(c.topology, time.Unix(100, 0)); stamp != nil {
			got = *stamp[recordKey] + " " + *stamp[triggerKey]
		}
		if got != c.want {
			t.Errorf("%s: the stamp is %q, want %q", name, got, c.want)
		}
	}
}
