// Package poolset derives PoolSets, and says which pools there are to choose from.
package poolset

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/kinds/declared"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Pending is the reason of what is yet to be done or worked out.
const Pending = "Pending"

const turnOn = "add " + model.PoolSetController + " to Headroom's --controllers"

// Derive returns the set with that key, or nil if there is none.
func Derive(c *model.Cluster, key types.NamespacedName, _ time.Time) *v1alpha1.PoolSet {
	record := c.PoolSets.Get(key.Namespace, key.Name)
	switch {
	case record == nil, record.Value == nil && !c.Scaling.Active(key.Namespace):
		return nil
	case record.Value == nil:
		return &v1alpha1.PoolSet{
			ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
			Status:     v1alpha1.PoolSetStatus{Conditions: declared.Readable(record.Fault)},
		}
	}
	set, progress := record.Value.Object.DeepCopy(), record.Progress
	declared.Mark(set)
	status := &set.Status
	if progress == nil && !c.Settings().Controllers.Has(model.PoolSetController) {
		status.Conditions = unapplied("ControllerDisabled", "no workload is made or changed; "+turnOn)
		return set
	}
	if progress != nil {
		status.TemplateGeneration, status.Pools = progress.TemplateGeneration, slices.Clone(progress.Pools)
		status.Conditions = []metav1.Condition{progress.Applied, progress.Ready}
	}
	if progress == nil || progress.Of != record.Version() {
		status.Conditions = unapplied(Pending, "waiting for "+model.PoolSetController+"; if this lasts, check that it has its role")
		for i := range status.Pools {
			status.Pools[i].Updated = false
		}
	}
	addForecast(status, record)
	return set
}

func unapplied(reason, message string) []metav1.Condition {
	return []metav1.Condition{condition.False(v1alpha1.ConditionApplied, reason, message), condition.Unknown(v1alpha1.ConditionReady, reason, message)}
}

func addForecast(status *v1alpha1.PoolSetStatus, record *model.PoolSet) {
	forecast := record.Forecast
	if forecast != nil && forecast.Of != record.Version() {
		forecast = nil
	}
	var fits metav1.Condition
	status.Verdict, fits = declared.Fits(forecast)
	status.Conditions = append(status.Conditions, fits)
	if forecast == nil {
		return
	}
	for i := range status.Pools {
		p := &status.Pools[i]
		if fit := forecast.Fits[p.Name]; fit != nil && fit.Replicas == p.Replicas {
			p.Fit, p.Message = &fit.Fit, cmp.Or(p.Message, fit.Message)
		}
	}
}

// Unfollowed puts in a model that has no controller, as the plugin's, that each set's rollout and fit are not known.
func Unfollowed(c *model.Cluster) {
	const reason, message = "NoServer", "only the server follows the workloads of a PoolSet"
	for key := range c.PoolSets.Keys() {
		of := c.PoolSets.Get(key.Namespace, key.Name).Version()
		c.SetProgress(key, &model.Progress{Of: of,
			Applied: condition.Unknown(v1alpha1.ConditionApplied, reason, message), Ready: condition.Unknown(v1alpha1.ConditionReady, reason, message)})
		c.SetPoolSetForecast(key, &model.Forecast{Of: of, Verdict: v1alpha1.VerdictUnknown, Message: message})
	}
}
