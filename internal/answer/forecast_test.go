package answer

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var bookedAt = time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)

func bookDoubling(c *model.Cluster, namespace, name string) {
	c.SetDeclaredEvent(types.NamespacedName{Namespace: namespace, Name: name}, model.Stored[model.Declaration[v1alpha1.ScaleEvent]]{
		Value: &model.Declaration[v1alpha1.ScaleEvent]{Object: v1alpha1.ScaleEvent{Spec: v1alpha1.ScaleEventSpec{
			Selector: &metav1.LabelSelector{}, End: metav1.NewTime(bookedAt.Add(time.Hour)), MaxReplicas: new(intstr.Parse("200%")),
		}}},
	})
}

func TestForecastOfALargeSaleIsWithinItsBudget(t *testing.T) {
	c := model.NewCluster(model.Settings{})
	c.SetNamespace(nil, &model.Namespace{Name: "shop"})
	for i := range 5_000 {
		c.SetNode(nil, model.NewNode(fixture.Node(fmt.Sprint("n", i), "")))
	}
	for i := range 200 {
		name := fmt.Sprint("w", i)
		c.SetWorkload(nil, c.Settings().NewDeployment(fixture.Deployment("shop", name, 0, fmt.Sprintf("cpu=%dm", 100+i), "")))
		c.SetHPA(nil, model.NewHPA(fixture.HPA("shop", name, "Deployment/"+name, 1, 25)))
	}
	bookDoubling(c, "shop", "sale")
	forecaster, sale := NewForecaster(Take(c, bookedAt)), c.Scaling.ScaleEvents.Get("shop", "sale")

	const budget = 1_000_000
	if short, steps := forecaster.work(t.Context(), sale, budget); !strings.Contains(short.Message, limits.EventSteps.Of) || steps > 2*budget {
		t.Errorf("with a small budget it took %d steps, and gave %s: %s", steps, short.Verdict, short.Message)
	}
	// The simulation that was cut short still serves.
	whole, steps, err := forecaster.Forecast(t.Context(), sale)
	if err != nil || whole.Verdict != v1alpha1.VerdictFits {
		t.Errorf("got %s: %s, and the error %v", whole.Verdict, whole.Message, err)
	}
	t.Logf("it took %d steps", steps)
}

func TestNamespacesTakeTurnsAtForecasts(t *testing.T) {
	c := model.NewCluster(model.Settings{})
	revisions := map[string]uint64{"a/recent": 8, "a/stale": 1, "b/older": 5, "b/current": 9}
	for _, key := range []string{"a/recent", "a/stale", "b/older", "b/current", "c/new"} {
		namespace, name, _ := strings.Cut(key, "/")
		bookDoubling(c, namespace, name)
	}
	var order []string
	for _, events := range InTurn(Take(c, bookedAt), 9, func(e *model.Event) *model.Forecast {
		if revision, known := revisions[e.Key().String()]; known {
			return &model.Forecast{Revision: revision}
		}
		return nil
	}) {
		for _, e := range events {
			order = append(order, e.Key().String())
		}
		order = append(order, "|")
	}
	if got, want := strings.Join(order, " "), "c/new | a/stale a/recent | b/older |"; got != want {
		t.Errorf("the order is %q, want %q", got, want)
	}
}
