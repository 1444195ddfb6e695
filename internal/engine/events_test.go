package engine

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/event"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// bookSale books an event for all of a namespace, from an hour from now for another.
func (r rig) bookSale(namespace string, most int32) *v1alpha1.ScaleEvent {
	sale := &v1alpha1.ScaleEvent{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "sale", UID: "uid", Generation: 1}, Spec: v1alpha1.ScaleEventSpec{
		Selector: &metav1.LabelSelector{}, MaxReplicas: new(intstr.FromInt32(most)),
		Start: new(metav1.NewTime(time.Now().Add(time.Hour))), End: metav1.NewTime(time.Now().Add(2 * time.Hour)),
	}}
	out := &v1alpha1.ScaleEvent{}
	check(r.t, r.Declarations("scaleevents").Create(r.t.Context(), "/scaleevents/"+namespace+"/sale", sale, out, 0))
	return out
}

func (r rig) sale(namespace string) v1alpha1.ScaleEventStatus {
	return r.Store("scaleevents").Peek("/scaleevents/" + namespace + "/sale").(*v1alpha1.ScaleEvent).Status
}

func TestEventsVerdictComesWithTheWriteAndFollowsTheCluster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		// The other namespace's event would take the same room, and is none of this one's business.
		r.bookSale("b", 4)
		if status := r.bookSale("a", 4).Status; status.Verdict != v1alpha1.VerdictFits || len(status.Workloads) != 1 || status.Workloads[0].Fit.Replicas != 4 {
			t.Errorf("the write gave %+v", status)
		}
		r.bind("neighbour", "n")
		r.pass(2 * time.Second)
		if status := r.sale("a"); status.Verdict != v1alpha1.VerdictDoesNotFit {
			t.Errorf("with less room the status is %+v", status)
		}
		scaling := r.Snapshot().Scaling
		for _, at := range []time.Time{time.Now(), time.Now().Add(3 * time.Hour)} {
			if peaks, _ := event.Peaks(scaling, "", "sale", at); len(peaks) != 2 || peaks[1].Replicas != 4 {
				t.Errorf("at %s the peaks are %+v", at, peaks)
			}
		}
		if _, found := event.Peaks(scaling, "a", "other", time.Now()); found {
			t.Error("an event that was never booked is found")
		}
	})
}

func TestLargeEventListsWhatNeedsAttention(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		r.bookSale("a", 9)
		r.Update(func(c *model.Cluster) {
			for i := range limits.EventListed.Max {
				c.SetWorkload(nil, model.Settings{}.NewDeployment(fixture.Deployment("a", fmt.Sprint("fixed-", i), 0, "", "")))
			}
		})
		r.pass(2 * time.Second)
		status := r.sale("a")
		last := status.Workloads[len(status.Workloads)-1]
		if int(status.WorkloadsPicked) != limits.EventListed.Max+1 || len(status.Workloads) != limits.EventListed.Max || last.Name != "web" || last.Message == "" {
			t.Errorf("of %d, %d are listed, and the last is %+v", status.WorkloadsPicked, len(status.Workloads), last)
		}
	})
}

func TestUnreadableRecordIsNotTakenForADeletedOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		web := kinds.Key{Namespace: "a", Name: "web"}
		for namespace, override := range map[string]*model.Override{"a": {StandIn: "chart"}, "b": {Raise: &model.Raise{Events: []string{"sale"}}}} {
			r.Update(func(c *model.Cluster) {
				c.SetIntentState(kinds.Key{Namespace: namespace, Name: web.Name}, model.Stored[model.IntentState]{Value: &model.IntentState{Override: override}})
			})
		}
		r.pass(time.Second)
		r.Update(func(c *model.Cluster) {
			intent.Kind.Writable.Forget(c, kinds.Key{Namespace: "a", Name: "chart"}, "damaged")
			event.Kind.Writable.Forget(c, kinds.Key{Namespace: "b", Name: "sale"}, "damaged")
		})
		r.pass(time.Second)
		for i, conditions := range [][]metav1.Condition{r.intent("a/web").Status.Conditions, r.intent("b/web").Status.Conditions, r.sale("b").Conditions} {
			if !meta.IsStatusConditionFalse(conditions, v1alpha1.ConditionRecordsReadable) {
				t.Errorf("object %d has %+v", i, conditions)
			}
		}
	})
}
