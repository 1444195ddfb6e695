package e2e

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	applyconfig "github.com/headroom-dev/headroom/pkg/generated/applyconfiguration/headroom/v1alpha1"
)

func intentYAML(ns, name, spec string) string {
	return fmt.Sprintf("apiVersion: headroom.dev/v1alpha1\nkind: ScaleIntent\nmetadata: {namespace: %s, name: %q}\nspec: %s\n", ns, name, spec)
}

// declare applies an intent, and returns kubectl's output.
func declare(t *testing.T, ns, name, spec string, flags ...string) string {
	t.Helper()
	out, err := cluster.Kubectl(t.Context(), intentYAML(ns, name, spec), append([]string{"apply", "-f", "-"}, flags...)...)
	check(t, err)
	return out
}

// service makes the Deployment web, with 3 replicas and an autoscaler of 2..10, in a new namespace.
func service(t *testing.T) (ns, intent, hpa string) {
	t.Helper()
	ns = namespace(t)
	create(t, fixture.Node(ns, in(ns)), fixture.Deployment(ns, "web", 3, "cpu=10m", in(ns)), fixture.HPA(ns, "web", "Deployment/web", 2, 10))
	intent, hpa = "intent/"+ns+"/web", "hpa/"+ns+"/web"
	expect(t, intent, bounds+" {.status.currentReplicas}", "2..10 3")
	return ns, intent, hpa
}

// recordsOf returns the names of the ConfigMaps that Headroom keeps for a key.
func recordsOf(t *testing.T, key string) (names []string) {
	t.Helper()
	list, err := cluster.Kube.CoreV1().ConfigMaps(harness.Namespace).List(t.Context(), metav1.ListOptions{})
	check(t, err)
	for _, configMap := range list.Items {
		if configMap.Data["key"] == key {
			names = append(names, configMap.Name)
		}
	}
	return names
}

func TestEveryWayToDeclare(t *testing.T) {
	for name, command := range map[string][]string{
		"create":            {"create", "-f", "-"},
		"replace":           {"replace", "-f", "-"},
		"client-side apply": {"apply", "-f", "-"},
		"server-side apply": {"apply", "--server-side", "-f", "-"},
		"merge patch":       {"patch", "intent", "web", "--type=merge", "-p", `{"spec":{"maxReplicas":20}}`},
		"strategic patch":   {"patch", "intent", "web", "--type=strategic", "-p", `{"spec":{"maxReplicas":20}}`},
		"JSON patch":        {"patch", "intent", "web", "--type=json", "-p", `[{"op":"add","path":"/spec","value":{"maxReplicas":20}}]`},
	} {
		t.Run(name, func(t *testing.T) {
			ns, intent, _ := service(t)
			uid := read(t, intent, "{.metadata.uid}")
			run := func(more ...string) string {
				out, err := cluster.Kubectl(t.Context(), intentYAML(ns, "web", "{maxReplicas: 20}"), slices.Concat(command, more, []string{"-n", ns})...)
				check(t, err)
				return out
			}
			const declaration = "{.spec.maxReplicas} {.status.source} {.metadata.generation} {.metadata.uid}"
			mentions(t, run("--dry-run=server", "-o", "jsonpath="+declaration), "20 Declared 2 "+uid)
			equal(t, "the intent after a dry run", read(t, intent, declaration), " HPA 1 "+uid)
			equal(t, "the number of records after a dry run", len(recordsOf(t, ns+"/web")), 0)

			run()
			equal(t, "the intent", read(t, intent, declaration+`{.metadata.labels.velero\.io/exclude-from-backup}`), "20 Declared 2 "+uid)
			mentions(t, refused(t, intentYAML(ns, "web", "{}"), "create -f -"), "AlreadyExists")
		})
	}
}

func TestBadWritesAreRefusedWithEveryFault(t *testing.T) {
	ns, intent, _ := service(t)
	mentions(t, refused(t, intentYAML(ns, "web", `{minReplicas: 9, maxReplicas: 3, targetRef: {kind: StatefulSet, name: web},
  schedules: [{name: a, days: [Mon-Fri], start: "8am", end: "25:00", timeZone: Paris}]}`), "create -f -"),
		"spec.maxReplicas", `"statefulset:web"`, "days[0]", "].start", "].end", "].timeZone", "a window needs")
	mentions(t, refused(t, intentYAML(ns, "web", "{maxReplica: 3}"), "create -f -"), `unknown field "spec.maxReplica"`)
	mentions(t, refused(t, intentYAML(ns, "web", "{minReplicas: 0}"), "create -f -"), "spec.minReplicas", "Object or External metric")
	mentions(t, refused(t, intentYAML("no-such-namespace", "web", "{}"), "create -f -"), "not found")
	mentions(t, refused(t, "", "delete intent web -n "+ns), "MethodNotAllowed", "delete HorizontalPodAutoscaler web")
	mentions(t, refused(t, "", "delete intent web --cascade=foreground -n "+ns), "MethodNotAllowed")
	equal(t, "the source", read(t, intent, "{.status.source}"), "HPA")
}

func TestConflicts(t *testing.T) {
	ns := namespace(t)
	intents := api.ScaleIntents(ns)
	applyAs := func(manager string, spec *applyconfig.ScaleIntentSpecApplyConfiguration) (*v1alpha1.ScaleIntent, error) {
		return intents.Apply(t.Context(), applyconfig.ScaleIntent("web", ns).WithSpec(spec), metav1.ApplyOptions{FieldManager: manager})
	}
	old, err := applyAs("alice", applyconfig.ScaleIntentSpec().WithMaxReplicas(20))
	check(t, err)
	both, err := applyAs("bob", applyconfig.ScaleIntentSpec().WithMinReplicas(5))
	check(t, err)
	equal(t, "the max after another manager set the min", *both.Spec.MaxReplicas, 20)

	restart(t, func() {})
	if _, err := applyAs("bob", applyconfig.ScaleIntentSpec().WithMaxReplicas(30)); !apierrors.IsConflict(err) {
		t.Errorf("applying another manager's field gave %v, want a conflict", err)
	}
	if _, err := intents.Update(t.Context(), old, metav1.UpdateOptions{}); !apierrors.IsConflict(err) {
		t.Errorf("an update of an old version gave %v, want a conflict", err)
	}
	expect(t, "intent/"+ns+"/web", "{.spec.minReplicas}..{.spec.maxReplicas} {.metadata.uid}", "5..20 "+string(old.UID))
}

func TestDeletedIntentComesBackDerived(t *testing.T) {
	for _, cascade := range []string{"background", "foreground", "orphan"} {
		t.Run(cascade, func(t *testing.T) {
			freshCollector(t)
			ns, intent, _ := service(t)
			declare(t, ns, "web", "{}")
			client, _ := locate(intent)
			w, err := client.Watch(t.Context(), metav1.ListOptions{})
			check(t, err)
			defer w.Stop()
			old := nextOf(t, w, watch.Added).GetUID()

			kubectl(t, "delete intent web --timeout=60s --cascade="+cascade+" -n "+ns)
			equal(t, "the deleted UID", nextOf(t, w, watch.Deleted).GetUID(), old)
			fresh := nextOf(t, w, watch.Added).GetUID()
			equal(t, "whether the UID is new", fresh != old, true)
			restart(t, func() {})
			equal(t, "the intent after a restart", read(t, intent, "{.metadata.uid} {.status.source}"), string(fresh)+" HPA")
		})
	}
}

func TestFinalizersOwnersAndCollections(t *testing.T) {
	freshCollector(t)
	ns, intent, _ := service(t)
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "owner"}}
	create(t, owner)
	patch(t, intent, fmt.Sprintf(`{"metadata":{"finalizers":["example.com/hold"],"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":"owner","uid":%q}]}}`,
		read(t, "configmap/"+ns+"/owner", "{.metadata.uid}")))
	remove(t, owner)
	expect(t, intent, "{.metadata.deletionGracePeriodSeconds} {.status.source}", "0 Declared")
	patch(t, intent, `{"metadata":{"finalizers":null}}`)
	equal(t, "the source", read(t, intent, "{.status.source}"), "HPA")

	declare(t, ns, "other", "{}")
	check(t, api.ScaleIntents(ns).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	equal(t, "what is left", kubectl(t, "get intents -o name -n "+ns), "scaleintent.headroom.dev/web\n")
}

func TestUnreadableDeclarationIsLeftAlone(t *testing.T) {
	ns, intent, hpa := service(t)
	declare(t, ns, "web", "{maxReplicas: 20}")
	expect(t, intent, conditionOf("Applied"), "True Applied")
	record := "configmap/" + harness.Namespace + "/" + recordsOf(t, ns+"/web")[1]
	patch(t, record, `{"data":{"format":"99"}}`)
	expect(t, intent, conditionOf("RecordsReadable"), "False Unreadable")
	mentions(t, refused(t, intentYAML(ns, "web", "{}"), "create -f -"), `format "99"`)

	restart(t, func() {})
	equal(t, "the format and the bounds", read(t, record, "{.data.format}")+" "+read(t, hpa, hpaBounds), "99 2..20")
	patch(t, record, `{"data":{"format":"1"}}`)
	expect(t, intent, "{.spec.maxReplicas} "+conditionOf("Applied")+history, "20 True Applied Declared")
}
