package validation_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

func TestScaleEvent(t *testing.T) {
	const until = `selector: {}, end: "2030-01-02T00:00:00Z", `
	for spec, want := range map[string]string{
		until + `minReplicas: 0, maxReplicas: "200%"`:                    "",
		until + `minReplicas: 50, maxReplicas: "10%"`:                    "",
		until + `start: "2030-01-01T23:59:59Z", maxReplicas: 2`:          "",
		until + `start: "2030-01-02T00:00:00Z", maxReplicas: 2`:          "must be after spec.start",
		until + `start: "0000-06-01T00:00:00Z", maxReplicas: 2`:          "leave it out",
		until + `start: null`:                                            "minReplicas, maxReplicas or both",
		until + `minReplicas: 5, maxReplicas: 4`:                         "at least minReplicas",
		until + `minReplicas: -1`:                                        "at least 0",
		until + `maxReplicas: 0`:                                         "at least 1",
		until + `maxReplicas: "20"`:                                      "without quotes",
		until + `maxReplicas: 2x`:                                        "whole percentage",
		until + `maxReplicas: "-5%"`:                                     "whole percentage",
		until + `maxReplicas: "1.5%"`:                                    "whole percentage",
		until + `maxReplicas: "100001%"`:                                 limits.EventPercent.Of,
		`selector: {}, maxReplicas: 2`:                                   "spec.end: Required",
		`selector: {}, maxReplicas: 2, end: "9999-12-31T23:00:00-05:00"`: "year 10000",
		`maxReplicas: 2, end: "2030-01-02T00:00:00Z"`:                    "spec.selector: Required",
		`maxReplicas: 2, end: "2030-01-02T00:00:00Z", selector: {matchExpressions: [{key: a, operator: Is}]}`: "operator",
	} {
		t.Run(spec, func(t *testing.T) {
			event := &v1alpha1.ScaleEvent{ObjectMeta: metav1.ObjectMeta{Name: "sale"}}
			if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &event.Spec); err != nil {
				t.Fatal(err)
			}
			expect(t, validation.ValidateScaleEvent(event), want)
		})
	}
	wide := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "a", Operator: metav1.LabelSelectorOpIn, Values: times(101, "b")}}}
	expect(t, validation.ValidateScaleEvent(&v1alpha1.ScaleEvent{Spec: v1alpha1.ScaleEventSpec{Selector: wide}}), limits.EventSelectorTerms.Of)
}
