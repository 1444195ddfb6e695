package world

import (
	"cmp"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// daemon is the pod that a DaemonSet would make for a new node.
type daemon struct {
	shape.Pod
	name   string
	charge admit.Charge
	// rationed is set if the namespace's quota may run out as nodes are added.
	rationed bool
}

// daemons returns a pod for each DaemonSet that can create one, those likeliest to get their room first.
func (s *Simulation) daemons() []*daemon {
	sharing := map[string]int64{}
	for set := range s.DaemonSets.All() {
		sharing[set.Namespace]++
	}
	var all []*daemon
	for set := range s.DaemonSets.All() {
		pod := s.admitDaemon(set)
		if pod == nil {
			continue
		}
		d := &daemon{Pod: shape.Of(pod), name: set.Namespace + "/" + set.Name, charge: s.ChargeOf(pod)}
		if room, _ := (admit.Ledger{}).Room(d.charge); room > 0 {
			d.rationed = room < MaxNewNodes*sharing[set.Namespace]
			all = append(all, d)
		}
	}
	last := map[bool]int{true: 1}
	slices.SortFunc(all, func(a, b *daemon) int {
		return cmp.Or(last[a.rationed]-last[b.rationed], cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Requests.CPU, b.Requests.CPU),
			cmp.Compare(a.Requests.Memory, b.Requests.Memory), cmp.Compare(a.name, b.name))
	})
	return all
}

// admitDaemon returns nil if the API server would refuse the pod. Placement comes from the template: a live pod names only its own node.
func (s *Simulation) admitDaemon(set *model.DaemonSet) *corev1.Pod {
	if set.Template.Excess != "" {
		return nil
	}
	replica := Newest(s.Replicas(set.Namespace, v1alpha1.TargetRef{Kind: "DaemonSet", Name: set.Name}))
	admitted := s.Admit(set.Namespace, set.Template, replica)
	// Exemptions from Pod Security cannot be read, but a replica of the same size shows one.
	exempt := admitted.Refusal != nil && admitted.Refusal.By == admit.PodSecurity && replica != nil &&
		reflect.DeepEqual(resources.OfPod(replica), resources.OfPod(admitted.Pod))
	if admitted.Refusal != nil && !exempt {
		return nil
	}
	return admitted.Pod
}

// fixtures returns the pods of a member that every node like it has, other than those of DaemonSets: static pods, and other products' daemons.
func fixtures(m *model.Member) (pods []shape.Pod) {
	for _, pod := range m.Pods {
		if pod.Mirror || pod.Daemon && pod.Owner.Kind == "DaemonSet" && pod.Owner.Group != appsv1.GroupName && !pod.Terminating {
			pods = append(pods, pod.Pod)
		}
	}
	return pods
}

// settle gives a new node the fixtures of the member that it copies, and the daemons that suit it and find room there.
func (s *Simulation) settle(v *Variant) {
	free := v.Allocatable
	takes := func(pod shape.Pod) bool {
		if !free.Holds(pod.Requests) {
			return false
		}
		free = free.Minus(pod.Requests)
		return true
	}
	v.overhead, v.rationed = nil, nil
	for _, pod := range v.fixtures {
		if takes(pod) {
			v.overhead = append(v.overhead, pod)
		}
	}
	v.free = free
	for _, d := range s.daemonPods {
		switch {
		case free.Pods == 0:
			return
		case !s.Suits(d.Pod, &v.NodeInfo) || !takes(d.Pod):
		case d.rationed:
			v.rationed = append(v.rationed, d)
		default:
			// The rationed ones come last.
			v.overhead, v.free = append(v.overhead, d.Pod), free
		}
	}
}

// ration puts on a new node those of the rationed daemons whose quota has room left.
func (s *Simulation) ration(v *Variant, node *placement.Node) {
	for _, d := range v.rationed {
		if room, _ := s.daemonQuotas.Room(d.charge); room > 0 {
			s.daemonQuotas.Spend(d.charge, 1)
			s.OnUndo(func() { s.daemonQuotas.Spend(d.charge, -1) })
			s.Bind(d.Pod, node, 1)
		}
	}
}
