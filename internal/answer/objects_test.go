package answer_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func TestWhatAReviewMaySuppose(t *testing.T) {
	many := func(count int, format string) string {
		items := make([]string, count)
		for i := range items {
			items[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
		}
		return strings.Join(items, ",")
	}
	quota := func(metadata, hard string) string {
		return "{apiVersion: v1, kind: ResourceQuota, metadata: {" + metadata + "}, spec: {hard: {" + hard + "}}}"
	}
	for name, c := range map[string]struct{ workload, objects, want string }{
		"a quota in its namespace":             {"", quota("name: q", "pods: 1"), ""},
		"a quota in another":                   {"", quota("name: q, namespace: other", "pods: 1"), "spec.objects[0].metadata.namespace"},
		"another namespace's labels":           {"", "{apiVersion: v1, kind: Namespace, metadata: {name: other}}", "spec.objects[0].metadata.name"},
		"another's claim":                      {"", "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c, namespace: other}}", "one of the workloads"},
		"no name":                              {"", quota("", ""), "needs a name"},
		"a node":                               {"", "{apiVersion: v1, kind: Node, metadata: {name: a}}", "Unsupported value"},
		"no object":                            {"", "7", "Unsupported value"},
		"a wrong type":                         {"", quota("name: []", ""), "cannot unmarshal"},
		"a slow quantity":                      {"", quota("name: q", `cpu: "1e1000000000"`), "spec.objects[0].spec.hard[cpu]"},
		"too many":                             {"", many(2001, quota("name: q#", "")), "the limit is 2000 objects"},
		"too many amounts":                     {"", quota("name: q", many(501, "a/r#: 1")), "the limit is 500"},
		"too many ranges":                      {"", "{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [" + many(101, "{}") + "]}}", "the limit is 100"},
		"large once decoded":                   {"", quota("name: q, managedFields: ["+many(100_000, "{}")+"]", ""), "once decoded"},
		"a device selector with no expression": {"", "{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: c}, spec: {devices: {requests: [{exactly: {selectors: [{}]}}]}}}", "spec.devices.requests[0]"},
		"a daemon with no template":            {"onEachNode: true", "", "need a template"},
		"a surge that is no number":            {"rollout: {maxSurge: some}", "", "rollout.maxSurge"},
	} {
		t.Run(name, func(t *testing.T) {
			var review v1alpha1.FitReview
			check(t, yaml.Unmarshal([]byte("spec: {workloads: [{targetRef: {kind: Deployment, name: web}, "+c.workload+"}], objects: ["+c.objects+"]}"), &review))
			if err := answer.Complete(&review, "shop"); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("the error is %v, want %q", err, c.want)
			}
		})
	}
}
