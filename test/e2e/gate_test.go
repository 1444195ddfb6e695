package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/manifests"
)

// The gate's own verdicts on this table are tested in package chart.
func TestGateRefusesWhatTheAPIServerDoes(t *testing.T) {
	ns := namespace(t)
	eventually(t, func() error { // A Pod needs it.
		_, err := cluster.Kube.CoreV1().ServiceAccounts(ns).Get(t.Context(), "default", metav1.GetOptions{})
		return err
	})
	cases, err := manifests.Cases()
	check(t, err)
	for _, c := range cases {
		var kind metav1.TypeMeta
		check(t, yaml.Unmarshal([]byte(c.Text), &kind))
		resource, _ := meta.UnsafeGuessKindToResource(kind.GroupVersionKind())
		root, scope := "/apis", "namespaces/"+ns
		if resource.Group == "" {
			root = "/api"
		}
		if strings.HasSuffix(kind.Kind, "Class") {
			scope = ""
		}
		err := cluster.Kube.CoreV1().RESTClient().Post().AbsPath(path.Join(root, kind.APIVersion, scope, resource.Resource)).
			Param("dryRun", metav1.DryRunAll).Param("fieldValidation", metav1.FieldValidationStrict).
			SetHeader("Content-Type", "application/yaml").Body(bytes.NewBufferString(c.Text)).Do(t.Context()).Error()
		refused := apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsNotFound(err)
		if refused != (c.Refused != "") || !refused && err != nil {
			t.Errorf("case %s: the API server says %v of:\n%s", c.Name, err, c.Text)
		}
	}
}

func gateWorkload(kind, name, more, cpu string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: %s
metadata: {name: %s}
spec:
  %s
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec: {terminationGracePeriodSeconds: 0, containers: [{name: app, image: app, resources: {requests: {cpu: %[4]s}}}]}
`, kind, name, more, cpu)
}

// gateEverywhere returns what the server says, once --local and a snapshot say the same.
func gateEverywhere(t *testing.T, code int, chart, flags string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "cluster.json")
	status := func(source string) (status string) {
		var review struct{ Status json.RawMessage }
		_, fields, _ := strings.Cut(gate(t, code, chart, "-f - -o json "+flags+source), "{\n") // Notes may come first.
		check(t, json.NewDecoder(strings.NewReader("{"+fields)).Decode(&review))
		return string(review.Status)
	}
	eventually(t, func() error {
		kubectl(t, "headroom snapshot "+file)
		if all := []string{status(""), status(" --local"), status(" --snapshot " + file)}; len(slices.Compact(slices.Clone(all))) > 1 {
			return fmt.Errorf("the server, --local and a snapshot say:\n%s", strings.Join(all, "\n"))
		}
		return nil
	})
	return gate(t, code, chart, "-f - "+flags)
}

func TestGateOnARelease(t *testing.T) {
	ns := namespace(t)
	create(t, fixture.Node(ns, in(ns), fixture.Simulated, fixture.PodCIDRs("10.244.0.0/24")), fixture.HPA(ns, "web", "Deployment/web", 1, 2))
	declare(t, ns, "web", "{maxReplicas: 3}")
	expect(t, "intent/"+ns+"/web", bounds, "1..3")
	chart := gateWorkload("Deployment", "web", "replicas: 1", "500m") + gateWorkload("DaemonSet", "agent", "", "1") + `---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly}, spec: {schedule: "@daily", jobTemplate: {spec: {parallelism: 2, template: {spec: {
  restartPolicy: Never, priorityClassName: batch, containers: [{name: app, image: app}]}}}}}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: batch}, value: 0}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: defaults}, spec: {limits: [{type: Container, defaultRequest: {cpu: 750m}}]}}
`
	mentions(t, gateEverywhere(t, 0, chart, "-n "+ns), "web Fits 3 of 3", "daemonset:agent Fits 1 of 1", "cronjob:nightly Fits 2 of 2", "at its full size a rollout would hang")

	// A tenant may suppose objects in their own namespace, and in no other.
	grant(t, "viewer", "view", ns)
	quota := "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: %s}, spec: {hard: {pods: 5}}}"
	mentions(t, gate(t, 2, chart+"---\n"+fmt.Sprintf(quota, ns), "-f - --as=viewer -n "+ns), "ResourceQuota q limits pods to 5")
	mentions(t, refused(t, "{apiVersion: headroom.dev/v1alpha1, kind: FitReview, spec: {workloads: [{targetRef: {kind: Deployment, name: web}}], objects: ["+fmt.Sprintf(quota, "kube-system")+"]}}",
		"create -f - --validate=false --as=viewer -n "+ns), "spec.objects[0].metadata.namespace", "one of the workloads")
}

func TestGateForeseesWhetherARolloutHangs(t *testing.T) {
	ns := namespace(t)
	create(t, fixture.Node(ns, in(ns), fixture.Simulated, fixture.PodCIDRs("10.244.0.0/24")))
	web := func(unavailable, cpu string) string {
		return gateWorkload("Deployment", "web", "replicas: 2\n  strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: "+unavailable+"}}", cpu)
	}
	deployment, progress := "deployment/"+ns+"/web", "{.status.observedGeneration}: {.status.updatedReplicas} new of {.status.replicas}, {.status.readyReplicas} ready"
	apply(t, web("0", "1"), "-n", ns)
	expect(t, deployment, progress, "1: 2 new of 2, 2 ready")
	expect(t, "pool/"+ns, "{.status.requested.cpu}", "2")

	mentions(t, gateEverywhere(t, 2, web("0", "2"), "--require=Rollout -n "+ns), "web Fits 2 of 2", "would hang after 1 new")
	gate(t, 0, web("1", "2"), "-f - --require=Rollout -n "+ns)

	apply(t, web("0", "2"), "-n", ns)
	expect(t, deployment, progress, "2: 2 new of 3, 2 ready")
	expect(t, "pool/"+ns, "{.status.requested.cpu}", "3")
	eventually(t, func() error {
		if reasons := kubectl(t, "get pods -n "+ns+" -o jsonpath={..conditions[*].reason}"); !strings.Contains(reasons, "Unschedulable") {
			return fmt.Errorf("no pod is unschedulable: %s", reasons)
		}
		return nil
	})
	apply(t, web("1", "2"), "-n", ns)
	expect(t, deployment, progress, "3: 2 new of 2, 2 ready")
}

func TestNoAutoscalerIsMadeForAScaledObjectsTarget(t *testing.T) {
	ns := namespace(t)
	define(t, "keda.sh", "v1alpha1", "ScaledObject", "Namespaced")
	create(t, fixture.Deployment(ns, "queue", 1, "", "never=scheduled"), fixture.Deployment(ns, "web", 1, "", "never=scheduled"))
	apply(t, "{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: paused, namespace: "+ns+
		", annotations: {autoscaling.keda.sh/paused: 'true'}}, spec: {scaleTargetRef: {name: queue}}}")
	declare(t, ns, "queue", "{maxReplicas: 9}")
	declare(t, ns, "web", "{maxReplicas: 9}")
	expect(t, "intent/"+ns+"/queue", conditionOf("Applied"), "False OwnedByController")
	mentions(t, read(t, "intent/"+ns+"/queue", messageOf("Applied")), "ScaledObject paused", "maxReplicaCount")
	expect(t, "hpa/"+ns+"/web-hpa", hpaBounds, "1..9")
	equal(t, "the autoscaler of KEDA's workload", read(t, "hpa/"+ns+"/queue-hpa", hpaBounds), gone)
}

func TestDaysInDurationsAndSchedules(t *testing.T) {
	ns, intent, hpa := service(t)
	declare(t, ns, "web", `{schedules: [{name: always, days: [monday, TUE, Wednesday, thurs, fri, SATURDAY, Sun], start: "00:00", end: "24:00", minReplicas: 3, maxReplicas: 11}]}`)
	expect(t, hpa, hpaBounds, "3..11")
	before := time.Now()
	kubectl(t, "headroom scale web --for 3d -n "+ns)
	expires, err := time.Parse(time.RFC3339, read(t, intent, "{.spec.expiresAt}"))
	check(t, err)
	equal(t, "the time until it expires", expires.Sub(before).Round(time.Hour), 72*time.Hour)
}
