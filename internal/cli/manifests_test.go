package cli

import (
	"strings"
	"testing"

	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const chartYAML = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      nodeSelector: {eks.amazonaws.com/nodegroup: models}
      containers: [{name: app, env: [{name: BIG, value: "1e1000000000"}], resources: {requests: {cpu: 3}}}]
---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 4}}
`

func TestFitReadsManifests(t *testing.T) {
	for name, c := range map[string]struct {
		manifests string
		code      int
		want      string
	}{
		"a chart":           {chartYAML, 0, "web Fits 4 of 4"},
		"from Windows":      {"\ufeff" + strings.ReplaceAll(chartYAML, "\n", "\r\n"), 0, "web Fits 4 of 4"},
		"joined with cat":   {strings.Replace(chartYAML, "---\n", "", 1), 0, "web Fits 4 of 4"},
		"too many":          {strings.Replace(chartYAML, "maxReplicas: 4", "maxReplicas: 40", 1), 2, "DoesNotFit"},
		"a huge exponent":   {strings.Replace(chartYAML, "cpu: 3", "cpu: 1e1000000000", 1), 1, "Deployment web: spec.template.spec.containers[0].resources.requests[cpu]"},
		"a tiny one":        {strings.Replace(chartYAML, "cpu: 3", `cpu: "1e-1000000000"`, 1), 1, "requests[cpu]"},
		"a values file":     {"replicas: 3\n", 1, "not a Kubernetes object"},
		"a list in a list":  {`{"kind":"List","items":[{"kind":"List","items":[{"kind":"DaemonSet","metadata":{"name":"agent"}}]}]}`, 3, "DaemonSet/agent"},
		"nothing to render": {"# Source: empty.yaml\n", 1, "no workload"},
	} {
		t.Run(name, func(t *testing.T) {
			runAt(t, fixture.FleetTime, c.manifests, "fit -f - --snapshot "+exampleSnapshot).has(t, c.code, c.want)
		})
	}
}

func FuzzManifests(f *testing.F) {
	f.Add(chartYAML)
	f.Add(`{"kind":"List","items":[{"kind":"Pod","metadata":{"generateName":"p-"},"spec":{"containers":[{"resources":{"limits":{"cpu":"1e3"}}}]}}]}`)
	f.Add(`{kind: ScaledObject, spec: {scaleTargetRef: {name: web}}}` + "\n---\n" + `{kind: ScaleIntent, metadata: {name: "statefulset:db"}, spec: {schedules: [{maxReplicas: 3}]}}`)
	f.Add(`{kind: StatefulSet, metadata: {name: db, annotations: {headroom.dev/hpa-scale: '{"max":3}'}}, spec: {volumeClaimTemplates: [{}], template: {}}}`)
	f.Fuzz(func(t *testing.T, manifests string) {
		c, err := readChart([]string{"-"}, strings.NewReader(manifests), "default", annotation.DefaultPrefix)
		if err != nil {
			return
		}
		seen := map[[2]string]bool{}
		for _, w := range c.workloads {
			key := [2]string{w.Namespace, w.Name}
			if w.Namespace == "" || w.TargetRef == nil || seen[key] {
				t.Errorf("the workload %+v is incomplete, or is there twice", w)
			}
			seen[key] = true
		}
	})
}
