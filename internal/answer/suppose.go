package answer

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// simulate sets a snapshot up as it would be with the objects applied, and with the workloads' DaemonSets on new nodes.
func (o *objects) simulate(s *Snapshot, workloads []v1alpha1.ReviewWorkload) *world.Simulation {
	sim := s.With(o.applyNamespaces, o.applyLimitRanges, o.applyQuotas, o.applyStorage, o.applyDeviceClaims, o.addClasses, daemonSetsOf(workloads)).Simulate()
	// New nodes have their daemons by now, so a changed class tells nothing of the DaemonSets in other namespaces that use it.
	sim.Snapshot = sim.With(o.applyClasses)
	return sim
}

// doubts names the live quotas as unread, where applyQuotas has to pass them off as read.
func (o *objects) doubts(s *Snapshot, namespace string) []string {
	if len(o.quotas) == 0 {
		return nil
	}
	return s.Unread.Among(namespace, model.InputQuotas)
}

// applyNamespaces adds to the labels, since an apply leaves those of other writers alone.
func (o *objects) applyNamespaces(s *Snapshot) {
	for _, namespace := range o.namespaces {
		namespace.Labels = labels.Merge(labels.Merge(s.LabelsOf(namespace.Name), namespace.Labels), labels.Set{corev1.LabelMetadataName: namespace.Name})
		record := model.NewNamespace(&namespace)
		if live := s.Namespaces.Get("", namespace.Name); live != nil {
			record.Terminating, record.Defaults = live.Terminating, cmp.Or(record.Defaults, live.Defaults)
		}
		s.Namespaces.Set(nil, record)
	}
}

// applyLimitRanges fills in the API server's defaults: a container's limit is the max, and its request the limit, or else the min.
func (o *objects) applyLimitRanges(s *Snapshot) {
	over := func(lists ...corev1.ResourceList) corev1.ResourceList {
		merged := corev1.ResourceList{}
		for _, list := range slices.Backward(lists) {
			maps.Copy(merged, list)
		}
		return merged
	}
	for _, r := range o.limitRanges {
		for i := range r.Spec.Limits {
			if item := &r.Spec.Limits[i]; item.Type == corev1.LimitTypeContainer {
				item.Default = over(item.Default, item.Max)
				item.DefaultRequest = over(item.DefaultRequest, item.Default, item.Min)
			}
		}
		s.LimitRanges.Set(nil, model.NewLimitRange(&r))
	}
}

// applyQuotas counts what the live pods and claims use, as the quota controller would. What it has counted already stands.
func (o *objects) applyQuotas(s *Snapshot) {
	if len(o.quotas) == 0 {
		return
	}
	// A quota that is given refuses pods whatever the unread ones say.
	if s.Unread.Lacks("", model.InputQuotas) {
		s.Unread = maps.Clone(s.Unread)
		delete(s.Unread, model.InputQuotas)
	}
	byNamespace := map[string][]*model.Quota{}
	for _, quota := range o.quotas {
		byNamespace[quota.Namespace] = append(byNamespace[quota.Namespace], model.NewQuota(&quota))
	}
	pods := countPods(s, slices.Collect(maps.Keys(byNamespace)))
	for namespace, quotas := range byNamespace {
		admit.Recount(quotas, pods[namespace])
		s.RecountClaims(namespace, quotas)
		for _, quota := range quotas {
			if live := s.Quotas.Get(namespace, quota.Name); live != nil && equality.Semantic.DeepEqual(live.Scopes, quota.Scopes) {
				maps.Copy(quota.Used, live.Used)
			}
		}
		for _, quota := range quotas {
			s.Quotas.Set(nil, quota)
		}
	}
}

// countPods counts the pods of some namespaces by shape.
func countPods(s *Snapshot, namespaces []string) map[string]map[shape.Pod]int64 {
	counts := map[string]map[shape.Pod]int64{}
	for _, namespace := range namespaces {
		counts[namespace] = map[shape.Pod]int64{}
	}
	count := func(pods []*model.Pod) {
		for _, pod := range pods {
			if byShape := counts[pod.Namespace]; byShape != nil {
				byShape[pod.Alike()]++
			}
		}
	}
	count(s.Unbound)
	for _, pool := range s.Pools {
		for _, member := range pool.Members {
			count(member.Pods)
		}
	}
	return counts
}

// applyStorage follows applyQuotas, which counts only the claims that exist.
func (o *objects) applyStorage(s *Snapshot) {
	s.Storage = s.Supposing(o.claims, o.volumes, o.storageClasses)
}

// applyDeviceClaims leaves those that exist alone, since their specs cannot change.
func (o *objects) applyDeviceClaims(s *Snapshot) {
	for _, claim := range o.deviceClaims {
		if s.DeviceClaims.Get(claim.Namespace, claim.Name) == nil {
			claim.Status, claim.OwnerReferences = resourcev1.ResourceClaimStatus{}, nil
			s.DeviceClaims.Set(nil, model.NewDeviceClaim(&claim))
		}
	}
	for _, template := range o.deviceTemplates {
		if s.DeviceClaimTemplates.Get(template.Namespace, template.Name) == nil {
			s.DeviceClaimTemplates.Set(nil, model.NewDeviceClaimTemplate(&template))
		}
	}
}

// addClasses adds the classes that are new, for the review's own DaemonSets to use.
func (o *objects) addClasses(s *Snapshot) {
	for _, class := range o.priorityClasses {
		if s.PriorityClasses.Get("", class.Name) == nil {
			class.GlobalDefault = false
			s.PriorityClasses.Set(nil, model.NewPriorityClass(&class))
		}
	}
	for _, class := range o.runtimeClasses {
		if s.RuntimeClasses.Get("", class.Name) == nil {
			s.RuntimeClasses.Set(nil, model.NewRuntimeClass(&class))
		}
	}
}

func (o *objects) applyClasses(s *Snapshot) {
	for _, class := range o.priorityClasses {
		s.PriorityClasses.Set(nil, model.NewPriorityClass(&class))
	}
	for _, class := range o.runtimeClasses {
		s.RuntimeClasses.Set(nil, model.NewRuntimeClass(&class))
	}
}

func daemonSetsOf(workloads []v1alpha1.ReviewWorkload) world.Edit {
	return func(s *Snapshot) {
		for _, w := range workloads {
			if w.OnEachNode && !w.Apart {
				s.DaemonSets.Set(nil, model.NewDaemonSet(&appsv1.DaemonSet{
					ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: targetOf(w).Name}, Spec: appsv1.DaemonSetSpec{Template: *w.Template}}))
			}
		}
	}
}
