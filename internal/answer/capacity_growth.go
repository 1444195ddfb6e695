package answer

import (
	"fmt"
	"math"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// growthInputs could each hold a workload that grows, or a higher max.
var growthInputs = []model.Input{model.InputHPAs, model.InputDeployments, model.InputStatefulSets, model.InputDeclarations}

// addGrowth adds an entry for each live workload that the review has grow, unless it gives that workload itself.
func (sc *scenario) addGrowth() error {
	totals := map[kinds.Key]int32{}
	if err := sc.scaled(totals); err != nil {
		return err
	}
	if err := sc.booked(totals); err != nil {
		return err
	}
	for _, e := range sc.entries {
		if !e.Apart {
			delete(totals, kinds.Key{Namespace: e.Namespace, Name: e.Target.IntentName()})
		}
	}
	var orphans []string
	for subject := range sc.sim.Subjects.All() {
		total, grows := totals[subject.Key()]
		if !grows {
			continue
		}
		target := intent.Read(sc.sim.Scaling, subject.Key(), sc.sim.Now).Target
		switch input, builtIn := model.WorkloadInputs[target.Kind]; {
		case subject.Workload == nil && builtIn && target.Group() == appsv1.GroupName && !sc.sim.Unread.Lacks(subject.Namespace, input):
			orphans = append(orphans, subject.Key().String())
		case total > 0:
			sc.entries = append(sc.entries, fit.Entry{Question: fit.Question{Namespace: subject.Namespace, Target: target, Replicas: total, Sees: seesAll}})
		}
	}
	if len(orphans) > 0 {
		sc.notes = append(sc.notes, "left out, as their workloads do not exist: "+condition.List(orphans))
	}
	return nil
}

// scaled notes the total of each workload that spec.scale picks, if that is more than it has.
func (sc *scenario) scaled(totals map[kinds.Key]int32) error {
	scale, s, path := sc.spec.Scale, sc.sim.Snapshot, specPath.Child("scale")
	if scale == nil {
		return nil
	}
	for i, namespace := range scale.Namespaces {
		if s.Namespaces.Get("", namespace) == nil && !s.Unread.Lacks("", model.InputNamespaces) {
			return field.Invalid(path.Child("namespaces").Index(i), namespace, "there is no such namespace")
		}
		sc.doubts = append(sc.doubts, s.Unread.Among(namespace, growthInputs...)...)
	}
	if len(scale.Namespaces) == 0 {
		sc.doubts = append(sc.doubts, s.Unread.Among("", growthInputs...)...)
	}
	selector, picked := labels.Everything(), false
	if scale.Selector != nil {
		selector = shape.Selector(scale.Selector)
	}
	for subject := range s.Subjects.All() {
		if len(scale.Namespaces) > 0 && !slices.Contains(scale.Namespaces, subject.Namespace) || !selector.Matches(subject.Labels()) {
			continue
		}
		picked = true
		situation := intent.Read(s.Scaling, subject.Key(), s.Now)
		live := int32(len(sc.sim.Replicas(subject.Namespace, situation.Target)))
		total := live
		if subject.Workload != nil {
			total = subject.Workload.Replicas
		}
		if largest, known := situation.LargestMax(); scale.ToMax && known {
			total = max(total, largest)
		} else if scale.ToMax {
			total = max(total, liveMax(situation, v1alpha1.LiveBounds{HPA: true, Intent: true}))
		}
		if scale.Factor != nil {
			total = int32(min((int64(total)*scale.Factor.MilliValue()+999)/1000, math.MaxInt32))
		}
		if total > live {
			totals[subject.Key()] = total
		}
	}
	if !picked && len(sc.doubts) == 0 && (scale.Selector != nil || len(scale.Namespaces) > 0) {
		where := "the cluster"
		if len(scale.Namespaces) > 0 {
			where = strings.Join(scale.Namespaces, ", ")
		}
		return field.Invalid(path, field.OmitValueType{}, fmt.Sprintf("picks no Deployment, StatefulSet or target of an HPA in %s; check the namespaces and the selector", where))
	}
	return nil
}
