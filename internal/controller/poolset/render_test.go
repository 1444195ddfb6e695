package poolset

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/kinds/poolset"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func parsed[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.Unmarshal([]byte(text), value); err != nil {
		t.Fatal(err)
	}
	return value
}

const template = `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: till
  uid: "1"
  ownerReferences: [{name: operator}]
  labels: {team: a, app.kubernetes.io/instance: shop}
  annotations: {note: kept, argocd.argoproj.io/tracking-id: shop, kubectl.kubernetes.io/last-applied-configuration: "{}"}
spec:
  replicas: 0
  newerField: kept
  selector: {matchLabels: {app: till}}
  template:
    metadata: {labels: {app: till}}
    spec:
      initContainers: [{name: setup, image: one}]
      containers: [{name: app, image: one}]
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
        {matchExpressions: [{key: ssd, operator: Exists}]}, {matchFields: [{key: metadata.name, operator: In, values: [big]}]}]}}}
status: {replicas: 0}
`

func render(t *testing.T, overrides string) (*unstructured.Unstructured, error) {
	t.Helper()
	set := parsed[v1alpha1.PoolSet](t, "metadata: {name: till, namespace: shop}\nspec: {templateRef: {kind: Deployment, name: till}, overrides: "+overrides+"}")
	site := &poolset.Site{Name: "bern", Pin: parsed[metav1.LabelSelector](t, "{matchLabels: {town: bern}, matchExpressions: [{key: spare, operator: DoesNotExist}]}")}
	return newBlueprint(set).workload(parsed[unstructured.Unstructured](t, template), site)
}

func TestACopyKeepsItsRulesAndNewerFieldsButNoToolsMarks(t *testing.T) {
	got, err := render(t, `[{poolSelector: {}, replicas: 2, images: {setup: two}}, {pools: [graz], replicas: 9},
  {pools: [bern], patch: "spec: {template: {metadata: {labels: {site: {{nodepool-name}}, headroom.dev/pool: graz}}}}"}]`)
	if err != nil {
		t.Fatal(err)
	}
	unstructured.RemoveNestedField(got.Object, "metadata", "annotations", recordKey)
	want := parsed[unstructured.Unstructured](t, `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: till-bern
  namespace: shop
  labels: {team: a, app.kubernetes.io/managed-by: headroom, headroom.dev/pool-set: till, headroom.dev/pool: bern}
  annotations: {note: kept}
spec:
  replicas: 2
  newerField: kept
  selector: {matchLabels: {app: till, headroom.dev/pool-set: till, headroom.dev/pool: bern}}
  template:
    metadata: {labels: {app: till, site: bern, headroom.dev/pool-set: till, headroom.dev/pool: bern}}
    spec:
      initContainers: [{name: setup, image: two}]
      containers: [{name: app, image: one}]
      nodeSelector: {town: bern}
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
        {matchExpressions: [{key: ssd, operator: Exists}, {key: spare, operator: DoesNotExist}]},
        {matchFields: [{key: metadata.name, operator: In, values: [big]}], matchExpressions: [{key: spare, operator: DoesNotExist}]}]}}}
`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestABadPatchIsNamed(t *testing.T) {
	for patch, want := range map[string]string{
		`[{op: replace, path: /spec/nope/x, value: 1}]`:                "/spec/nope/x",
		`[{op: add, path: /metadata/labels/n, value: 1}]`:              "metadata.labels",
		`[{op: add, path: /metadata/ownerReferences, value: []}]`:      "may change only spec",
		`[{op: copy, from: /spec, path: /spec/x}]`:                     "op must be",
		`{spec: {replicas: many}}`:                                     "spec.replicas",
		`{containers: []}`:                                             "a pod's fields are under spec.template",
		`{spec: {template: {spec: {containers: [{image: x}]}}}}`:       "name",
		`{spec: {template: {spec: {overhead: {cpu: "1e999999999"}}}}}`: "limit",
		`"a: [b"`: "is not YAML",
		`7`:       "must be an object",
		`{metadata: {annotations: {a: ` + strings.Repeat("x", 16<<10) + `}}}`: "the limit is 16384 bytes",
	} {
		if _, err := render(t, "[{pools: [bern], patch: "+patch+"}]"); err == nil || !strings.HasPrefix(err.Error(), "spec.overrides[0]: patch: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", patch, err, want)
		}
	}
}

func TestAnyPoolGivesAValidNameOfItsOwn(t *testing.T) {
	long, names := strings.Repeat("x", 200), sets.New[string]()
	for _, pool := range []string{"a-b", "A-b", "a_b", "a.b", "a b", "é", "-", long + "1", long + "2", long[:48]} {
		name := childName(statefulSets, "till", pool)
		if len(name) > 52 || len(content.IsDNS1123Label(name))+len(content.IsLabelValue(poolLabel(pool))) > 0 || names.Has(name) {
			t.Errorf("%q gives the name %q and the label %q", pool, name, poolLabel(pool))
		}
		names.Insert(name)
	}
	// Were a name to change, the next release would make a second copy.
	if got := childName(deployments, "till", "Shop_7") + " " + childName(deployments, "till", long[:48]); got != "till-shop-7-1a8b8ce7 till-"+long[:48] {
		t.Errorf("got %s", got)
	}
}

func TestRecordFormat1OpensWhole(t *testing.T) {
	const stored = `{"format":1,"set":"till","pool":"bern","setUID":"2","poolUID":"1","poolLabels":{"kind":"shop"},` +
		`"pin":{"matchLabels":{"town":"bern"}},"labels":["team"],"annotations":["note"]}`
	r, err := readRecord(stored, "till-bern")
	if again, _ := json.Marshal(r); err != nil || string(again) != stored {
		t.Errorf("got %s, %v", again, err)
	}
	if r, err := readRecord(stored, "my-clone"); r != nil || err != nil {
		t.Errorf("a clone under another name has the record %v, %v", r, err)
	}
	if _, err := readRecord(`{"format":2,"set":["new"]}`, "till-bern"); err == nil {
		t.Error("a newer format was read")
	}
}

func TestAFightOverACopyStaysSlow(t *testing.T) {
	j, now := job{target: &target{}, kind: deployments}, time.Unix(1, 0)
	for i := range repairsPerWindow + 1 {
		if got := j.mayRepair(now); got != (i < repairsPerWindow) {
			t.Fatalf("repair %d: got %t", i, got)
		}
	}
	if j.refusal.reason != reasonContested || !j.mayRepair(j.retryAt) {
		t.Errorf("got %+v", j.target)
	}
}
