package e2e

import (
	"slices"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// argoSetting returns a key of the shipped patch for argocd-cm.
func argoSetting(t *testing.T, kind, groupKind string) string {
	t.Helper()
	var patch struct {
		Data map[string]string `json:"data"`
	}
	check(t, yaml.UnmarshalStrict([]byte(shipped(t, "argocd/argocd-cm.yaml")), &patch))
	value := patch.Data["resource.customizations."+kind+"."+groupKind]
	if value == "" {
		t.Fatalf("there is no %s for %s", kind, groupKind)
	}
	return value
}

func luaValue(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case []any:
		for _, item := range value {
			table.Append(luaValue(state, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, luaValue(state, item))
		}
	default:
		return lua.LNil
	}
	return table
}

// healthOf runs an object's check as Argo CD does: in gopher-lua, with the object in obj, and without the string library.
func healthOf(t *testing.T, object *unstructured.Unstructured) string {
	t.Helper()
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", luaValue(state, object.Object))
	check(t, state.DoString(argoSetting(t, "health", object.GroupVersionKind().Group+"_"+object.GetKind())))
	result := state.CheckTable(-1)
	return result.RawGetString("status").String() + ": " + result.RawGetString("message").String()
}

func live(t *testing.T, ref string) *unstructured.Unstructured {
	t.Helper()
	client, name := locate(ref)
	object, err := client.Get(t.Context(), name, metav1.GetOptions{})
	check(t, err)
	return object
}

func expectHealth(t *testing.T, ref string, phrases ...string) {
	t.Helper()
	eventually(t, func() error { return lacks(healthOf(t, live(t, ref)), phrases...) })
}

// previewed returns an object as the server answers a write of it, before any controller has acted.
func previewed(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	out, err := cluster.Kubectl(t.Context(), manifest, "apply", "--dry-run=server", "-o", "json", "-f", "-")
	check(t, err)
	object := &unstructured.Unstructured{}
	out, _, _ = strings.Cut(out, "\n}\n") // Warnings follow.
	check(t, object.UnmarshalJSON([]byte(out+"}")))
	return object
}

func TestArgoCDHealth(t *testing.T) {
	ns, intent := tightService(t)
	const future = `selector: {}, start: "2099-01-01T00:00:00Z", end: "2100-01-01T00:00:00Z", `
	for _, kind := range []string{"NodePool", "IPAMRange", "StaticPodSet", "ScaleIntent", "ScaleEvent"} {
		bare := healthOf(t, &unstructured.Unstructured{Object: map[string]any{"apiVersion": "headroom.dev/v1alpha1", "kind": kind, "metadata": map[string]any{}}})
		equal(t, "whether a "+kind+" with no status is Degraded", strings.HasPrefix(bare, "Degraded"), false)
	}

	mentions(t, healthOf(t, previewed(t, intentYAML(ns, "web", "{maxReplicas: 4}"))), "Progressing")
	for _, step := range [][]string{
		{"{maxReplicas: 9, capacityPolicy: Hold}", "Degraded: the bounds stay 2..3"},
		{"{maxReplicas: 9}", "Healthy", "has the bounds 2..9", "4 of 9 fit"},
		{`{maxReplicas: 9, expiresAt: "2020-01-01T00:00:00Z"}`, "Healthy: the intent expired"},
	} {
		declare(t, ns, "web", step[0])
		expectHealth(t, intent, step[1:]...)
	}

	mentions(t, healthOf(t, previewed(t, scaleEventYAML(ns, "now", `selector: {}, end: "2100-01-01T00:00:00Z", maxReplicas: 4`))), "Progressing")
	for _, step := range [][]string{
		{future + "maxReplicas: 4", "Healthy: the event will apply to 1 workload"},
		{future + "maxReplicas: 9", "Degraded", "4 of 9 fit"},
		{`selector: {matchLabels: {tier: none}}, end: "2100-01-01T00:00:00Z", maxReplicas: 4`, "Degraded", "picks no workload"},
		{`selector: {}, end: "2020-01-01T00:00:00Z", maxReplicas: 4`, "Healthy: the event has ended"},
	} {
		_, err := cluster.Kubectl(t.Context(), scaleEventYAML(ns, "sale", step[0]), "apply", "-f", "-")
		check(t, err)
		expectHealth(t, "scaleevent/"+ns+"/sale", step[1:]...)
	}

	gold := poolYAML(ns, "{labels: {tier: gold}}")
	mentions(t, healthOf(t, previewed(t, gold)), "Progressing")
	apply(t, gold)
	expectHealth(t, "pool/"+ns, "Healthy: 1 of 1 nodes are up to date")
	create(t, fixture.Node("corrupt", in(ns), fixture.Annotated("headroom.dev/pool-record={")))
	expectHealth(t, "pool/"+ns, "Degraded", "corrupt")

	expectHealth(t, "range/default", "Degraded", "--cluster-cidr")
	apply(t, rangeYAML(ns, "{ipv4: {cidr: 10.78.0.0/16}}"))
	expectHealth(t, "range/"+ns, "Degraded", "hands out no blocks")
	useFlags(t, "--cluster-cidr=10.244.0.0/22")
	expectHealth(t, "range/default", "Healthy: 3 more nodes can get a block")
}

// Argo CD ignores a field that differs from Git if one of the listed managers owns it.
func TestArgoCDIgnoresARaiseAndNothingElse(t *testing.T) {
	var setting struct {
		Managers []string `json:"managedFieldsManagers"`
	}
	text := argoSetting(t, "ignoreDifferences", "autoscaling_HorizontalPodAutoscaler")
	check(t, yaml.UnmarshalStrict([]byte(text), &setting))
	equal(t, "the setting for ScaledObjects", argoSetting(t, "ignoreDifferences", "keda.sh_ScaledObject"), text)
	_, intent, hpa := raisedHPA(t)
	ignored := func() (fields string) {
		for _, entry := range live(t, hpa).GetManagedFields() {
			if slices.Contains(setting.Managers, entry.Manager) {
				fields += entry.FieldsV1.String()
			}
		}
		return fields
	}
	mentions(t, ignored(), `{"f:spec":{"f:maxReplicas":{},"f:minReplicas":{}}}`)
	deleteByRef(t, intent)
	expect(t, hpa, hpaBounds+headroomsFields, "2..10")
	equal(t, "what is ignored after the raise", ignored(), "")
}
