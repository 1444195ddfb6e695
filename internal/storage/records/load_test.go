package records

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func TestFormat1MakesSense(t *testing.T) {
	for _, document := range fixtures(t) {
		stored := make([]corev1.ConfigMap, 1)
		check(t, yaml.UnmarshalStrict([]byte(document), &stored[0]))
		c := model.NewCluster(model.Settings{})
		Load(c, stored)
		table := stored[0].Labels[Label]
		key, _ := keyOf(table, &stored[0])
		subject := c.Scaling.Subject(key)
		if loaded := map[string]bool{
			"staticpodset": ptr.Deref(c.StaticPodSets.Get("", key.Name), model.StaticPodSet{}).Value != nil,

			"scaleintent": c.Scaling.DeclaredIntent(key).Value != nil, "baseline": subject.State.Value != nil, "nodepool": c.Pools.Declared(key).Value != nil,
			"ipamrange": c.Network.DeclaredRange(key).Value != nil, "scaling": c.ScalingState(key.Name).Value != nil,
			"scaleevent": ptr.Deref(c.Scaling.ScaleEvents.Get(key.Namespace, key.Name), model.Event{}).Value != nil,
			"poolset":    ptr.Deref(c.PoolSets.Get(key.Namespace, key.Name), model.PoolSet{}).Value != nil,
		}; !loaded[table] {
			t.Errorf("%s was not loaded", stored[0].Name)
		}
	}
}

func TestStateThatMakesNoSenseIsUnreadable(t *testing.T) {
	key := types.NamespacedName{Namespace: "ns", Name: "web"}
	configMap, err := encode(nil, IntentStates.Name, key, &model.IntentState{Override: &model.Override{HPA: "web", Baseline: v1alpha1.Bounds{MinReplicas: 500, MaxReplicas: 3}}})
	check(t, err)
	c := model.NewCluster(model.Settings{})
	Load(c, []corev1.ConfigMap{*configMap})
	if state := c.Scaling.Subject(key).State; state.Value != nil || !strings.Contains(state.Fault, "override.baseline is 500..3") {
		t.Errorf("got %+v", state)
	}
}

func TestLimitsOnDeclarationsRefuseOnlyGrowth(t *testing.T) {
	var a accounts
	small := func(namespace string) share { return share{namespace, usage{1, 10}} }
	// An earlier release stored more than the limit.
	for i := range limits.NamespaceDeclarations.Max + 5 {
		a.set(fmt.Sprint(i), small("full"))
	}
	expect := func(name string, after share, want string) {
		t.Helper()
		if got := fmt.Sprint(a.admit(name, after)); !strings.Contains(got, want) {
			t.Errorf("%s in %q: got %s, want %s", name, after.namespace, got, want)
		}
	}
	expect("new", small("full"), limits.NamespaceDeclarations.String())
	expect("0", share{"full", usage{1, 20}}, "<nil>")
	expect("new", small("other"), "<nil>")
	for i := range limits.Declarations.Max {
		a.set(fmt.Sprint(i), small(fmt.Sprint("ns", i)))
	}
	expect("new", small("other"), limits.Declarations.String())
	a.set("0", share{})
	expect("new", small("other"), "<nil>")
}
