package source

import (
	"net/netip"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/model/share"
)

// pods holds a snapshot's pods. There may be 150,000, so it keeps one whole pod for all that are alike.
type pods struct {
	groups map[shape.Pod][]*podGroup
	byName map[cache.ObjectName]groupedPod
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

func (p *pods) add(pod *corev1.Pod) error {
	name := cache.MetaObjectToName(pod)
	group, own, err := p.groupOf(pod)
	if group == nil {
		delete(p.byName, name)
	} else {
		p.byName[name] = groupedPod{own, group}
	}
	return err
}

// groupOf returns nil for a pod that has finished.
func (p *pods) groupOf(pod *corev1.Pod) (*podGroup, replica, error) {
	record, err := recorded(model.NewPod, nil).record(pod)
	if record == nil {
		return nil, replica{}, err
	}
	own := replica{record.Name, record.Node, record.Created, record.Addresses, string(record.Claims), record.Ordinal}
	record.Pod, record.Name, record.Node, record.Created, record.Addresses = record.Alike(), "", "", 0, nil
	for _, group := range p.groups[record.Pod] {
		if reflect.DeepEqual(&group.record, record) {
			return group, own, nil
		}
	}
	// The copy lets go of the page that the pod came in.
	group := &podGroup{example: new(*pod), record: *record}
	p.groups[record.Pod] = append(p.groups[record.Pod], group)
	return group, own, nil
}

func (p *pods) putIn(c *model.Cluster) {
	for _, pod := range p.byName {
		record := pod.group.record
		record.Name, record.Node, record.Created, record.Addresses = pod.Name, share.String(pod.Node), pod.Created, pod.Addresses
		record.Claims, record.Ordinal = shape.Claims(pod.Claims), pod.Ordinal
		c.SetPod(nil, &record)
	}
}

func (p *pods) namespaces() sets.Set[string] {
	names := sets.New[string]()
	for pod := range p.groups {
		names.Insert(pod.Namespace)
	}
	return names
}
