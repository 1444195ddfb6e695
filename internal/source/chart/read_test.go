package chart_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/internal/source/chart"
	"github.com/headroom-dev/headroom/internal/testing/manifests"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func read(text string, validate bool) (*chart.Chart, error) {
	return chart.Source{Paths: []string{"-"}, Stdin: strings.NewReader(text), Namespace: "default", Prefix: annotation.DefaultPrefix, Validate: validate}.Read()
}

// TestGateRefusesWhatTheAPIServerDoes, in test/e2e, proves the table itself.
func TestRefusals(t *testing.T) {
	cases, err := manifests.Cases()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			_, err := read("{apiVersion: v1, kind: Pod, metadata: {name: first}, spec: {containers: [{name: a, image: a}]}}\n---\n"+c.Text, true)
			refusal, refused := errors.AsType[*chart.RefusalError](err)
			switch {
			case c.Refused == "" && err != nil:
				t.Errorf("%v\n%s", err, c.Text)
			case c.Refused == "":
			case !refused || !strings.Contains(refusal.Error(), c.Refused) || !strings.HasPrefix(refusal.Error(), "standard input, line 3: "):
				t.Errorf("the error is %v, want a refusal with the line and %q\n%s", err, c.Refused, c.Text)
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	cases, err := manifests.Cases()
	if err != nil {
		f.Fatal(err)
	}
	for _, c := range cases {
		f.Add(c.Text, c.Refused == "")
	}
	f.Add(`{"kind":"List","items":[{"kind":"PodList","apiVersion":"v1","items":[{"metadata":{"generateName":"p-"},"spec":{"containers":[{"resources":{"limits":{"cpu":"1e3"}}}]}}]}]}`, false)
	f.Add("{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: s}, spec: {scaleTargetRef: {name: web}}}\r---\r"+
		`{apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {name: "statefulset:db"}, spec: {schedules: [{maxReplicas: 3}]}}`, false)
	f.Add(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: r}, spec: {workloadRef: {name: "rollout:r"}, strategy: {blueGreen: {}}}}`, true)
	f.Fuzz(func(t *testing.T, text string, validate bool) {
		c, err := read(text, validate)
		if err != nil || len(c.Spec.Workloads) == 0 {
			return
		}
		if len(c.Remarks) != len(c.Spec.Workloads) {
			t.Errorf("there are %d remarks for %d workloads", len(c.Remarks), len(c.Spec.Workloads))
		}
		c.Spec.Objects = nil
		if err := answer.Complete(&v1alpha1.FitReview{Spec: c.Spec}, "default"); err != nil && !strings.Contains(err.Error(), "split it up") {
			t.Errorf("the chart is no review: %v", err)
		}
	})
}
