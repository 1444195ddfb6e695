package source

import (
	"maps"
	"net/netip"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
)

// pods holds a snapshot's pods. There may be 150,000, so it keeps one whole pod for all that are alike.
type pods struct {
	groups map[shape.Pod][]*podGroup
	// byName holds the pods that were added one by one, and saved those that came in groups, from Headroom's own file.
	byName map[cache.ObjectName]groupedPod
	saved  []replicas
}

// replicas is some of a group's pods.
type replicas struct {
	*podGroup
	pods []replica
}

// podGroup stands for pods whose records differ only in what a replica holds.
type podGroup struct {
	example *corev1.Pod
	// record is the example's, without what a replica holds.
	record model.Pod
}

// replica is what sets a pod apart from the others in its group.
type replica struct {
	Name string `json:"name"`
	Node string `json:"node,omitempty"`
	// Created is in Unix seconds.
	Created   int64        `json:"created"`
	Addresses []netip.Addr `json:"ips,omitempty"`
	// Claims is a shape.Claims. As a plain string it is anonymized.
	Claims string `json:"claims,omitempty"`
	// Ordinal is as in a shape.Pod.
	Ordinal int32 `json:"ordinal,omitempty"`
}

type groupedPod struct {
	replica
	group *podGroup
}

func newPods() *pods {
	return &pods{groups: map[shape.Pod][]*podGroup{}, byName: map[cache.ObjectName]groupedPod{}}
}

// recordOf returns nil for a pod that has finished.
func recordOf(pod *corev1.Pod) (*model.Pod, error) { return recorded(model.NewPod, nil).record(pod) }

func (p *pods) add(pod *corev1.Pod) error {
	name := cache.MetaObjectToName(pod)
	record, err := recordOf(pod)
	if record == nil {
		delete(p.byName, name)
	} else {
		group, own := p.groupOf(pod, record)
		p.byName[name] = groupedPod{own, group}
	}
	return err
}

// groupOf takes the pod's record over.
func (p *pods) groupOf(pod *corev1.Pod, record *model.Pod) (*podGroup, replica) {
	own := replica{record.Name, record.Node, record.Created, record.Addresses, string(record.Claims), record.Ordinal}
	record.Pod, record.Name, record.Node, record.Created, record.Addresses = record.Alike(), "", "", 0, nil
	for _, group := range p.groups[record.Pod] {
		if reflect.DeepEqual(&group.record, record) {
			return group, own
		}
	}
	// The copy lets go of the page that the pod came in.
	group := &podGroup{example: new(*pod), record: *record}
	p.groups[record.Pod] = append(p.groups[record.Pod], group)
	return group, own
}

// grouped returns the groups with their pods: in the order of a file, or else of the pods' names.
func (p *pods) grouped() []replicas {
	all, places := slices.Clone(p.saved), map[*podGroup]int{}
	for _, name := range slices.SortedFunc(maps.Keys(p.byName), compareNames) {
		pod := p.byName[name]
		i, placed := places[pod.group]
		if !placed {
			i, places[pod.group], all = len(all), len(all), append(all, replicas{podGroup: pod.group})
		}
		all[i].pods = append(all[i].pods, pod.replica)
	}
	return all
}

func (p *pods) putIn(c *model.Cluster) {
	for _, group := range p.grouped() {
		records := slices.Repeat([]model.Pod{group.record}, len(group.pods))
		for i, pod := range group.pods {
			record := &records[i]
			record.Name, record.Node, record.Created, record.Addresses = pod.Name, pod.Node, pod.Created, pod.Addresses
			record.Claims, record.Ordinal = shape.Claims(pod.Claims), pod.Ordinal
			c.SetPod(nil, record)
		}
	}
}

func (p *pods) namespaces() sets.Set[string] {
	names := sets.New[string]()
	for pod := range p.groups {
		names.Insert(pod.Namespace)
	}
	return names
}
