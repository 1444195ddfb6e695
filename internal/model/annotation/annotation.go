// Package annotation reads the hpa-scale annotations on a workload.
package annotation

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

// DefaultPrefix is the prefix without --annotation-prefix.
const DefaultPrefix Prefix = "headroom.dev"

// Prefix is the domain under which Headroom reads annotations.
type Prefix string

// V1 returns the key whose value holds only bounds.
func (p Prefix) V1() string { return string(p) + "/hpa-scale" }

// V2 returns the key whose value may also hold an expiry and schedules.
func (p Prefix) V2() string { return "v2." + p.V1() }

// covers reports whether a key is under the prefix, or under a version of it.
func (p Prefix) covers(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	version, ok := strings.CutSuffix(strings.ToLower(domain), "."+string(p))
	return strings.EqualFold(domain, string(p)) || ok && len(version) > 1 && version[0] == 'v' && strings.Trim(version[1:], "0123456789") == ""
}

// Reason is the kind of a Problem.
type Reason string

// The kinds of problem.
const (
	Invalid  Reason = "InvalidAnnotation"
	Unknown  Reason = "UnknownAnnotation"
	Shadowed Reason = "ShadowedAnnotation"
)

// Problem is an annotation that has no effect.
type Problem struct {
	Key     string
	Reason  Reason
	Message string
}

// Reading is what a workload's annotations ask for.
type Reading struct {
	// Key is the annotation that decides. It is empty if there are only unknown keys.
	Key string
	// Spec is nil unless Key's value is valid. A broken second form does not fall back to the first.
	Spec     *v1alpha1.ScaleIntentSpec
	Problems []Problem
}

// Overruled returns the problem with an annotation whose workload has a declared intent.
func (r *Reading) Overruled() Problem {
	return Problem{r.Key, Shadowed, r.Key + " is ignored, because the declared ScaleIntent wins; remove one of the two"}
}

// Read returns nil if no annotation is under the prefix.
func (p Prefix) Read(annotations map[string]string) *Reading {
	var r Reading
	for _, key := range []string{p.V2(), p.V1()} {
		value, present := annotations[key]
		if !present {
			continue
		}
		spec, err := parse(value, key == p.V2())
		if err != nil {
			r.Problems = append(r.Problems, Problem{key, Invalid, fmt.Sprintf("%s is not valid: %s", key, limits.Shorten(err.Error(), 500))})
		}
		if r.Key == "" {
			r.Key, r.Spec = key, spec
		} else {
			r.Problems = append(r.Problems, Problem{key, Shadowed, fmt.Sprintf("%s is ignored, because %s wins; remove it", key, r.Key)})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if p.covers(key) && key != p.V1() && key != p.V2() && len(r.Problems) < limits.Faults.Max {
			r.Problems = append(r.Problems, Problem{key, Unknown, fmt.Sprintf("%s is not a key that Headroom reads; use %s or %s", limits.Shorten(key, 320), p.V1(), p.V2())})
		}
	}
	if r.Key == "" && r.Problems == nil {
		return nil
	}
	return &r
}

type value struct {
	Min       *int32       `json:"min"`
	Max       *int32       `json:"max"`
	ExpiresAt *metav1.Time `json:"expiresAt"`
	Schedules []struct {
		v1alpha1.Schedule
		Min *int32 `json:"min"`
		Max *int32 `json:"max"`
	} `json:"schedules"`
}

// shortNames words the typed API's faults in the annotation's terms.
var shortNames = strings.NewReplacer("minReplicas", "min", "maxReplicas", "max")

func parse(text string, second bool) (*v1alpha1.ScaleIntentSpec, error) {
	const example = `write JSON such as {"min":10,"max":50}`
	if len(text) > limits.AnnotationBytes.Max {
		return nil, fmt.Errorf("it has %d bytes, and %s", len(text), limits.AnnotationBytes)
	}
	var v value
	strictFaults, err := strictjson.UnmarshalStrict([]byte(text), &v)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Type.Kind() == reflect.Int32 {
		return nil, fmt.Errorf("%s must be a whole number without quotes, at most 2147483647", mismatch.Field)
	}
	if err := errors.Join(append(strictFaults, err)...); err != nil {
		return nil, fmt.Errorf("%s; %s", strings.ReplaceAll(err.Error(), "\n", ", "), example)
	}
	if !second && (v.ExpiresAt != nil || v.Schedules != nil) {
		return nil, errors.New(`expiresAt and schedules need the key that starts with "v2."`)
	}
	if v.Min == nil && v.Max == nil && len(v.Schedules) == 0 {
		return nil, errors.New("it sets no bound; " + example)
	}

	spec := &v1alpha1.ScaleIntentSpec{MinReplicas: v.Min, MaxReplicas: v.Max, ExpiresAt: v.ExpiresAt}
	for i, s := range v.Schedules {
		// A window may be copied from a ScaleIntent, with that spelling of its bounds.
		if s.Min != nil || s.Max != nil {
			if s.MinReplicas != nil || s.MaxReplicas != nil {
				return nil, fmt.Errorf("schedules[%d] mixes min and max with minReplicas and maxReplicas; use one spelling", i)
			}
			s.MinReplicas, s.MaxReplicas = s.Min, s.Max
		}
		spec.Schedules = append(spec.Schedules, s.Schedule)
	}
	if faults := validation.ValidateScaleIntentSpec(spec, nil); len(faults) > 0 {
		return nil, errors.New(shortNames.Replace(faults.ToAggregate().Error()))
	}
	return spec, nil
}
