package placement

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/volume"
)

// The rules about volumes.
const (
	// VolumeClaim is a claim that is missing, lost, being deleted, or not bound when it should be.
	VolumeClaim     Rule = "VolumeClaim"
	VolumeAffinity  Rule = "VolumeAffinity"
	VolumeBinding   Rule = "VolumeBinding"
	StorageCapacity Rule = "StorageCapacity"
	VolumeDriver    Rule = "VolumeDriver"
	AttachLimit     Rule = "AttachLimit"
	VolumeInUse     Rule = "VolumeInUse"
)

var volumeRules = map[Rule]string{
	VolumeClaim:     "a claim cannot be used",
	VolumeAffinity:  "its volume is out of reach",
	VolumeBinding:   "no volume can be found or made for a claim",
	StorageCapacity: "there is not enough storage for a new volume",
	VolumeDriver:    "a volume's CSI driver does not run",
	AttachLimit:     "no more volumes can be attached",
	VolumeInUse:     "another pod has a volume that cannot be shared",
}

const inUse = "is ReadWriteOncePod, so only one pod can have it"

// VolumeObjection returns the rule by which the pod's volumes keep it off a node, or "", and a sentence that names the claim.
func (p *Probe) VolumeObjection(n *Node) (Rule, string) {
	m := p.next().mounts
	if m == nil {
		return "", ""
	}
	if pods, stop := m.room(n, 1); pods == 0 {
		return stop.rule, m.words(stop)
	}
	return "", ""
}

func (m *mounts) words(o objection) string {
	k := o.claim
	switch {
	case o.disk != "":
		return limits.Excerpt(o.disk) + " can be mounted by only one pod on a node"
	case o.rule == VolumeDriver:
		return fmt.Sprintf("CSI driver %s, which %s needs, does not run on the node", o.driver.name, o.driver.subject)
	case o.rule == AttachLimit:
		return fmt.Sprintf("CSI driver %s has reached its limit of volumes on a node, so %s cannot be attached", o.driver.name, o.driver.subject)
	case k == nil:
		return o.rule.Explain()
	case k.fault != "":
		return k.String() + " " + k.fault
	case o.rule == VolumeInUse:
		return k.String() + " " + inUse
	case o.rule == VolumeAffinity:
		return m.whereWords(k)
	case o.rule == StorageCapacity:
		return fmt.Sprintf("StorageClass %s has no room for the %s of %s", k.class.Name, resource.NewQuantity(k.request.Bytes, resource.BinarySI), k)
	case k.node != "":
		return fmt.Sprintf("the volume of %s is being made for node %s", k, k.node)
	case k.provisioned():
		return fmt.Sprintf("StorageClass %s makes the volume of %s only for nodes with %s", k.class.Name, k, k.class.Allowed.Words())
	default:
		return fmt.Sprintf("no free volume within reach suits %s, and %s", k, k.classWords(k.request.Class))
	}
}

func (m *mounts) whereWords(k *claim) string {
	var places []string
	if r := m.where(k); r != nil {
		places = append(places, r.Words())
	}
	for _, zone := range k.zones {
		if words := zone.Key + "=" + strings.Join(zone.Values, " or "); len(places) == 0 || !strings.Contains(places[0], words) {
			places = append(places, words)
		}
	}
	verb := "is"
	if k.request != nil {
		verb = "may be"
	}
	return fmt.Sprintf("the volume of %s %s only for nodes with %s", k, verb, strings.Join(places, " and "))
}

// because puts in words a rule that stops the next pod, with the claim that is behind it or that narrows the choice of nodes.
func (p *Probe) because(rule Rule) string {
	m := p.mounts
	if _, ofVolumes := volumeRules[rule]; ofVolumes {
		for _, nodes := range [][]*Node{p.Nodes(), p.selected()} {
			for _, n := range nodes {
				if _, stop := m.room(n, unlimitedPods); stop.rule == rule || p.cluster.Exhausted() {
					return m.words(stop)
				}
			}
		}
	}
	for _, k := range m.claims {
		if k == m.narrowest() || len(k.zones) > 0 {
			return m.whereWords(k) + ", where " + rule.Explain()
		}
	}
	return rule.Explain()
}

// SharedOnOneNode returns a claim that all replicas share but that only one node can mount at a time, or "".
// The scheduler pays no heed to that: it binds pods to other nodes, where they cannot start.
func (p *Probe) SharedOnOneNode() string {
	if m := p.next().mounts; m != nil {
		for _, k := range m.claims {
			if !k.own && k.modes == volume.ReadWriteOnce && k.driver != "" {
				return k.String()
			}
		}
	}
	return ""
}
