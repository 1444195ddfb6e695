package annotation_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

const (
	prefix = annotation.Prefix("kb.example.com")
	v1     = "kb.example.com/hpa-scale"
	v2     = "v2.kb.example.com/hpa-scale"
	window = `{"schedules":[{"name":"a","start":"08:00","end":"18:00","min":6}]}`
)

func TestRead(t *testing.T) {
	type set = map[string]string
	for _, c := range []struct {
		annotations   set
		spec, problem string
	}{
		{set{v1: " {\"min\": 10,\r\n \"max\": 50}\n"}, `{"minReplicas":10,"maxReplicas":50}`, ""},
		{set{v2: window}, `{"schedules":[{"name":"a","start":"08:00","end":"18:00","minReplicas":6}]}`, ""},
		{set{v1: `{"min":1}`, v2: `{"min":2}`}, `{"minReplicas":2}`, "ShadowedAnnotation"},
		{set{v1: `{"min":1}`, v2: `{`}, "null", "InvalidAnnotation"},
		{set{v1: `{"min":1}`, "v3." + v1: "", "other.example.com/hpa-scale": ""}, `{"minReplicas":1}`, "UnknownAnnotation"},
		{set{"kb.example.com/hpa_scale": ""}, "null", "UnknownAnnotation"},
		{set{v1: window}, "null", `"v2."`},
		{set{v1: `{"min":"10"}`}, "null", "min must be a whole number"},
		{set{v1: `{"max":3000000000}`}, "null", "max must be a whole number"},
		{set{v1: `{"min":9,"max":3}`}, "null", "max: Invalid value: 3: must be at least min"},
		{set{v1: `{"Min":9}`}, "null", `unknown field "Min"`},
		{set{v1: `{"min":1,"min":2}`}, "null", "duplicate field"},
		{set{v1: `{min: 1}`}, "null", "write JSON"},
		{set{v2: `{"min":1,"expiresAt":"9999-12-31T23:59:59Z"}`}, `{"minReplicas":1,"expiresAt":"9999-12-31T23:59:59Z"}`, ""},
		{set{v2: `{"min":1,"expiresAt":"9999-12-31T23:59:59-05:00"}`}, "null", "year 10000"},
		{set{v2: `{"min":1,"expiresAt":"0000-01-01T00:00:00+00:01"}`}, "null", "year -1"},
		{set{v2: `{"min":1,"expiresAt":"0001-01-01T00:00:00+05:00"}`}, "null", "must be after"},
		{set{v2: `{"min":1,"expiresAt":"0001-01-01T00:00:00.5Z"}`}, "null", "must be after"},
		{set{v1: `null`}, "null", "no bound"},
		{set{v1: strings.Repeat(" ", 20000)}, "null", "limit"},
	} {
		reading := prefix.Read(c.annotations)
		spec, _ := json.Marshal(reading.Spec)
		if problems := fmt.Sprint(reading.Problems); string(spec) != c.spec || !strings.Contains(problems, c.problem) || c.problem == "" && problems != "[]" {
			t.Errorf("%.80v: got %s and %s, want %s and %q", c.annotations, spec, problems, c.spec, c.problem)
		}
	}
	if reading := prefix.Read(set{"team.kb.example.com/owner": "x", "headroom.dev/hpa-scale": "{}"}); reading != nil {
		t.Errorf("other people's keys were read as %v", reading)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{`{"min":10,"max":50}`, window, `{"max":1,"expiresAt":"2026-01-02T03:04:05Z"}`, `{"schedules":[null]}`, "",
		`{"max":1,"expiresAt":"9999-12-31T23:59:59-05:00"}`, `{"expiresAt":"\u001b[2J"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		reading := prefix.Read(map[string]string{v2: value})
		if (reading.Spec == nil) != (len(reading.Problems) == 1) {
			t.Fatalf("got the spec %v with the problems %v", reading.Spec, reading.Problems)
		}
		if reading.Spec == nil {
			if message := reading.Problems[0].Message; len(message) > 600 || !limits.Printable(message) {
				t.Fatalf("the message is %q", message)
			}
			return
		}
		if faults := validation.ValidateScaleIntentSpec(reading.Spec, nil); len(faults) > 0 || !json.Valid([]byte(value)) {
			t.Fatalf("accepted despite %v", faults)
		}
		var again v1alpha1.ScaleIntentSpec
		written, err := json.Marshal(reading.Spec)
		if err := errors.Join(err, json.Unmarshal(written, &again)); err != nil || (again.ExpiresAt == nil) != (reading.Spec.ExpiresAt == nil) {
			t.Fatalf("%s cannot be read back: %v", written, err)
		}
	})
}
