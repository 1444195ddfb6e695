package world

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/internal/sim/placement"
)

// doubtAbout says why an offer cannot be promised, or returns "".
func (o *Outlook) doubtAbout(offer Offer) string {
	q, nodes := o.query, "nodes of pool "+o.Name
	switch {
	case offer.Trouble != "":
		return "whether pool " + o.Name + " gets nodes, as it " + offer.Trouble
	case offer.unsited:
		return "whether new " + nodes + " would be where nodes are lost"
	case offer.estimate:
		return "the reserve on " + nodes + ", whose size is an estimate"
	case offer.anyDisk && q.pod.Requests.Of(corev1.ResourceEphemeralStorage) > 0:
		return "the disk on " + nodes + "; add ephemeral-storage to its template"
	case offer.open == nil:
		return ""
	}
	for _, key := range q.labelRules().selects {
		_, present := offer.Labels[key]
		if !present && offer.isOpen(key) && karpenter.OfPlace(key) {
			return "the label " + key + " on " + nodes
		}
		if present && o.Elastic() && !offer.Arriving() && !o.promisesLabel(key) {
			return "the label " + key + ", which " + nodes + " have but Karpenter's NodePool does not list; Karpenter launches nothing for such a label"
		}
	}
	return ""
}

// promisesLabel reports whether Karpenter can be taken to know that a pool's nodes have a label.
func (o *Outlook) promisesLabel(key string) bool {
	_, mentioned := o.Karpenter.Requirements[key]
	return mentioned || karpenter.WellKnown(key) || key == corev1.LabelHostname || o.query.sim.poolKeys.Decides(key)
}

// suppose notes whether a variant is large enough, and whether it would take more pods if what is not known of it turned out well.
// rule is what keeps the pod off it, and offered is set if another of the pool's takes the pod.
func (o *Outlook) suppose(v *Variant, rule placement.Rule, offered bool) {
	q := o.query
	devices := q.probe.ClaimsDevices() && q.probe.DeviceFault() == ""
	requests := q.pod.Requests
	if devices {
		requests.Other = nil // A driver may serve those.
	}
	if !v.free.Holds(requests) || !q.tolerates(v.Taints) || !q.selects(v.possibleLabel) {
		return
	}
	// Another instance type may have other devices.
	o.suited = o.suited || !devices || rule == ""
	unsure := o.openMatter(v, rule, offered)
	if v.Copies == "" && rule != "" && !offered && (devices || rule == placement.DeclaredFeatures) {
		unsure = "the devices and features of the nodes of pool " + o.Name + ", which has none to go by"
	}
	if unsure == "" {
		return
	}
	room := v.free.Pods
	for name, request := range requests.All() {
		if free := v.free.Of(name); request > 0 && free > 0 {
			room = min(room, free/request)
		}
	}
	o.maybe, o.unsure = append(o.maybe, Offer{Variant: v, Room: room}), unsure
}

// openMatter names the open labels of a variant that bear on the pod, or returns "".
func (o *Outlook) openMatter(v *Variant, rule placement.Rule, offered bool) string {
	rules := o.query.labelRules()
	keys := rules.ties
	switch {
	case offered:
	case !o.query.selects(v.label):
		keys = rules.selects
	case rule == placement.VolumeAffinity || rule == placement.VolumeBinding:
		keys = []string{corev1.LabelTopologyZone}
	}
	if keys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !v.isOpen(key) }); len(keys) == 0 {
		return ""
	}
	return "the label " + strings.Join(keys[:min(len(keys), 3)], " and ") + " on new nodes of pool " + o.Name
}

// doubtGuesses serves groups that may be in each other's zones. That matters only to pods which tell the zones apart.
func (o *Outlook) doubtGuesses(variants []*Variant, offers []Offer) {
	guessed := func(v *Variant) bool { return v.Group != nil && v.Group.Guessed }
	if len(offers) == 0 || !slices.ContainsFunc(variants, guessed) {
		return
	}
	tied := slices.ContainsFunc(o.query.labelRules().ties, karpenter.OfPlace)
	if !tied && len(offers) == len(variants) && !slices.ContainsFunc(offers, func(other Offer) bool { return other.Room != offers[0].Room }) {
		return
	}
	doubt, room := "which zone each node group of pool "+o.Name+" is in", int64(0)
	for i := range offers {
		if guessed(offers[i].Variant) {
			offers[i].Doubt, room = cmp.Or(offers[i].Doubt, doubt), max(room, offers[i].Room)
		}
	}
	for _, v := range variants {
		if guessed(v) && room > 0 {
			o.maybe, o.unsure = append(o.maybe, Offer{Variant: v, Room: room}), doubt
		}
	}
}
