package explain

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/sim/placement"
)

func amountOf(list resources.List, name corev1.ResourceName) int64 {
	for other, value := range list.All() {
		if other == name {
			return value
		}
	}
	return 0
}

// shortages returns each resource of which a node has too little. first is the rule that the simulator names.
func (e *explainer) shortages(m *model.Member, first placement.Rule) (short []obstacle) {
	free := m.Free()
	for name, request := range e.pod.Requests.All() {
		e.Spend(1 + len(free.Other))
		offered := amountOf(m.Allocatable, name) > 0
		// A device that a node does not list may come from a driver's slices, which only the simulator knows of.
		if request <= amountOf(free, name) || !offered && placement.Rule(name) != first && !e.listedAnywhere(name) {
			continue
		}
		word := e.tooLittle
		if !offered {
			word = e.notOffered
		}
		short = append(short, obstacle{placement.Rule(name), fmt.Sprint(offered), func(members []*model.Member) (string, string) { return word(name, members) }})
	}
	return short
}

// listedAnywhere reports whether some node has a resource among its allocatable.
func (e *explainer) listedAnywhere(name corev1.ResourceName) bool { return e.offered.Has(string(name)) }

func offeredBy(members []*model.Member) sets.Set[string] {
	offered := sets.New[string]()
	for _, m := range members {
		for name, value := range m.Allocatable.All() {
			if value > 0 {
				offered.Insert(string(name))
			}
		}
	}
	return offered
}

func (e *explainer) tooLittle(name corev1.ResourceName, members []*model.Member) (message, remedy string) {
	if name == corev1.ResourcePods {
		return "every pod slot is taken", "add a node, or raise the kubelet's maxPods"
	}
	var free, size []int64
	for _, m := range members {
		free, size = append(free, amountOf(m.Free(), name)), append(size, amountOf(m.Allocatable, name))
	}
	request, mostFree, largest := amountOf(e.pod.Requests, name), slices.Max(free), slices.Max(size)
	message = fmt.Sprintf("not enough %s: the pod asks for %s, and the most that is free on one is %s", name, amount(name, request), amount(name, mostFree))
	if request > largest {
		return message, fmt.Sprintf("the largest of them has only %s; lower the request, or add larger nodes", amount(name, largest))
	}
	return message, "add a node, free some room, or lower the request"
}

func (e *explainer) notOffered(name corev1.ResourceName, _ []*model.Member) (message, remedy string) {
	message = fmt.Sprintf("there is no %s, of which the pod asks for %s", excerpt(string(name)), amount(name, amountOf(e.pod.Requests, name)))
	switch near := nearest(string(name), e.offered); {
	case e.listedAnywhere(name):
		return message, ""
	case near != "":
		return message, "no node offers it; did you mean " + near + "?"
	default:
		return message, "no node offers it; add one that does, or check that its device plugin runs"
	}
}

// amount rounds a large number of bytes down to whole mebibytes, which read better than nine digits.
func amount(name corev1.ResourceName, value int64) string {
	if (name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage) && value > 16<<20 {
		value &^= 1<<20 - 1
	}
	return resources.Quantity(name, value).String()
}
