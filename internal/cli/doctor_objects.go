package cli

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// installFaults holds the reasons of conditions that point at the installation, and how grave each is.
var installFaults = map[string]checkResult{
	"Unreadable": checkFailed, "UnreadableRecord": checkFailed, "AnotherAllocator": checkFailed,
	"PoolLost": checkWarning, "WriteRefused": checkWarning, "ControllerDisabled": checkWarning, "RangeUnknown": checkWarning, "UnreadableStatus": checkWarning,
}

// diagnoseObjects lists each kind that has conditions, and reports those that point at the installation.
func (s *session) diagnoseObjects(ctx context.Context, d *diagnoses) {
	unread := sets.New[string]()
	var cloud metav1.Condition
	for _, resource := range []string{"nodepools", "ipamranges", "scaleintents"} {
		list, err := s.dynamic.Resource(v1alpha1.SchemeGroupVersion.WithResource(resource)).List(ctx, metav1.ListOptions{})
		if err != nil {
			d.add(resource, checkFailed, "%v", err)
			continue
		}
		d.add(resource, checkOK, "%d served", len(list.Items))
		var podRanges podRangeUse
		objects := make([]diagnosedObject, len(list.Items))
		for i, item := range list.Items {
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &objects[i]); err != nil {
				d.add(resource, checkFailed, "%v", err)
			}
			podRanges.count(objects[i].Status.Nodes)
		}
		for i, object := range objects {
			name := list.Items[i].GetName()
			for _, c := range object.Status.Conditions {
				switch {
				case c.Type == v1alpha1.ConditionCloudReady:
					cloud = c // Every object has the same.
				case c.Status != metav1.ConditionFalse:
				case c.Type == v1alpha1.ConditionInputsRead:
					// Every object that depends on an input repeats the same message.
					unread.Insert(c.Message)
				case installFaults[c.Reason] != "" && !podRanges.excuses(name, c):
					d.add(resource, installFaults[c.Reason], "%s: %s", name, c.Message)
				}
			}
		}
	}
	for _, message := range sets.List(unread) {
		d.add("Inputs", checkWarning, "%s", message)
	}
	switch {
	case cloud.Type == "":
	case cloud.Status == metav1.ConditionTrue:
		d.add("Cloud", checkOK, "%s", cloud.Message)
	case cloud.Status == metav1.ConditionUnknown, cloud.Reason == string(model.CloudBalancersFailing):
		d.add("Cloud", checkWarning, "%s", cloud.Message)
	default:
		d.add("Cloud", checkFailed, "%s", cloud.Message)
	}
}

// diagnosedObject holds the fields that are read of Headroom's own objects.
type diagnosedObject struct {
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
		// Nodes counts nothing here unless the object is an IPAMRange.
		Nodes v1alpha1.RangeNodeCounts `json:"nodes"`
	} `json:"status"`
}

// podRangeUse counts the nodes whose pods get addresses from the node's podCIDRs, and those whose network plugin keeps its own.
type podRangeUse struct{ own, external int32 }

func (u *podRangeUse) count(nodes v1alpha1.RangeNodeCounts) {
	u.own += nodes.Allocated + nodes.Conflict + nodes.OutOfRange
	u.external += nodes.External
}

// excuses reports whether a false condition of an IPAMRange is normal in this cluster.
func (u *podRangeUse) excuses(name string, c metav1.Condition) bool {
	switch {
	case c.Type == v1alpha1.ConditionRangeKnown && c.Reason == "RangeUnknown":
		return u.own <= u.external
	case c.Type == v1alpha1.ConditionAllocating && c.Reason == "ControllerDisabled":
		// Another allocator usually serves the cluster's own range.
		return name == v1alpha1.DefaultRange || u.own < u.external
	default:
		return false
	}
}
