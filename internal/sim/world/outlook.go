package world

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
)

// Offer is a kind of node that has room for a pod.
type Offer struct {
	*Variant
	// Room is how many pods one takes.
	Room int64
	// Doubt says why that cannot be promised, as an item of what was not checked, or is empty.
	Doubt string
	// Trouble says why the node may not come. It reads on from the pool's name.
	Trouble string
}

// Arriving reports whether the node is on its way already.
func (o Offer) Arriving() bool { return o.arrival != nil }

// Outlook is what one pool can do for pods of one shape, and what it has been asked to.
type Outlook struct {
	*Pool
	query  *Query
	Offers []Offer
	// Objection says why there is no offer, reading on from the pool's name. Rule is the one that it names, if any.
	Objection string
	Rule      placement.Rule

	// Added counts the nodes that were taken and have not joined, and Started those that have. Doubts are those of the offers taken.
	Added, Started int64
	Doubts         []string
	// gained is the room on all those nodes.
	gained int64

	// maybe holds the nodes that would do if their labels turned out right, and unsure says which labels.
	maybe  []Offer
	unsure string
	// otherSizes is set if the pod could run on a node of a size that is not known, and suited if a known size is large enough.
	otherSizes, suited bool
}

// Survey finds what a pool can do for the pods, with the nodes that are on their way and with new ones.
func (q *Query) Survey(pool *Pool) *Outlook {
	o := &Outlook{Pool: pool, query: q}
	for _, v := range q.sim.Template(pool).arrivals {
		// With no autoscaler to say that a node is starting, it may just be broken.
		if !pool.Fixed && q.gains(v.arrival) {
			o.consider(v)
		}
	}
	o.surveyNew()
	return o
}

// SurveyNew leaves out the nodes that are on their way.
func (q *Query) SurveyNew(pool *Pool) *Outlook {
	o := &Outlook{Pool: pool, query: q}
	o.surveyNew()
	return o
}

// SurveyOrdered looks only at the nodes that OpenArrivals leaves.
func (q *Query) SurveyOrdered(pool *Pool) *Outlook {
	o := &Outlook{Pool: pool, query: q}
	for _, v := range q.sim.Template(pool).arrivals {
		if !v.arrival.settled() {
			o.consider(v)
		}
	}
	return o
}

// gains reports whether an arrival has room for the pod that does not count today already.
func (q *Query) gains(a *arrival) bool {
	return a.member == "" || q.probe.Refuses(&q.sim.Node(a.member).NodeInfo) != "" ||
		len(a.devices.DevicesNotIn(q.pod.Requests).Other) < len(a.devices.Other)
}

func (o *Outlook) surveyNew() {
	q, arrivals := o.query, len(o.Offers)
	variants := q.tailor(o.Pool)
	rules := make([]placement.Rule, len(variants))
	for i, v := range variants {
		rules[i] = o.consider(v)
		o.Rule = Closer(o.Rule, rules[i])
	}
	var rule placement.Rule
	o.otherSizes, rule = q.otherSizes(o.Pool)
	o.Rule = Closer(o.Rule, rule)
	offered, stranded := len(o.Offers) > arrivals, q.stranded(o.Pool, rules)
	o.otherSizes = o.otherSizes && !stranded
	for i, v := range variants {
		if !stranded && (o.otherSizes || v.open != nil || v.Copies == "") {
			o.suppose(v, rules[i], offered)
		}
	}
	o.doubtGuesses(variants, o.Offers[arrivals:])

	switch {
	case len(o.Offers) > 0:
	case stranded, q.sim.Template(o.Pool).shut:
		o.Objection = "can add no node where nodes are lost"
	case o.otherSizes && !o.suited && o.Karpenter != nil:
		o.Objection = "may launch an instance type that takes it, but has no node of one to go by"
	case len(variants) == 0 && o.Rule == "":
		o.Objection = "has nodes of unknown size; set spec.template"
	case len(o.maybe) > 0:
		o.Objection = "might take it, depending on " + o.unsure
	default:
		o.Objection = "cannot help: on a new node, " + cmp.Or(o.Rule, placement.NodeAffinity).Explain()
	}
}

// stranded reports whether the only nodes of a pool that would reach the pod's volumes are in a lost site. rules is for the other variants.
func (q *Query) stranded(pool *Pool, rules []placement.Rule) bool {
	return q.pod.HasVolumes() && !slices.ContainsFunc(rules, func(rule placement.Rule) bool { return rule != placement.VolumeAffinity }) &&
		slices.ContainsFunc(q.sim.Template(pool).closed, func(v *Variant) bool { return q.probe.Refuses(&v.NodeInfo) == "" })
}

// Reaches reports whether labels and taints let the pod onto some node that a pool has or would add.
func (q *Query) Reaches(pool *Pool) bool {
	may, _ := q.otherSizes(pool)
	return may || slices.ContainsFunc(q.tailor(pool), func(v *Variant) bool { return q.sim.Suits(q.pod, &v.NodeInfo) }) ||
		slices.ContainsFunc(pool.Members, func(m *model.Member) bool { return q.sim.Suits(q.pod, &q.sim.Node(m.Name).NodeInfo) })
}

// consider makes an offer of a variant, or returns the rule that keeps the pod off it.
func (o *Outlook) consider(v *Variant) placement.Rule {
	q := o.query
	room, rule := q.roomOn(v)
	if rule != "" {
		return rule
	}
	offer := Offer{Variant: v, Room: room}
	if v.Group != nil {
		offer.Trouble = v.Group.Trouble
	} else if o.Karpenter != nil && (v.arrival == nil || v.arrival.ordered) {
		offer.Trouble = o.Karpenter.Trouble
	}
	offer.Doubt = o.doubtAbout(offer)
	o.Offers = append(o.Offers, offer)
	return ""
}

func (q *Query) roomOn(v *Variant) (room int64, rule placement.Rule) {
	switch rule = q.probe.Refuses(&v.NodeInfo); {
	case rule != "":
		return 0, rule
	case q.pod.Requests.CPU > v.free.CPU:
		return 0, placement.Rule(corev1.ResourceCPU)
	}
	q.sim.Try(func() bool {
		node := q.sim.openBare(v)
		if room, rule = q.probe.Room(node); room > 0 {
			rule = q.probe.LastingObjection(node)
		}
		return false
	})
	if slices.ContainsFunc(q.pod.Avoids, func(t shape.Term) bool {
		return t.Key == corev1.LabelHostname && slices.Contains(t.Namespaces, q.pod.Namespace) && t.Selector.Matches(q.pod.Labels)
	}) {
		room = min(room, 1)
	}
	return room, rule
}

// Uniform reports whether all nodes of an offer have the same room.
func (o *Outlook) Uniform() bool {
	return !slices.ContainsFunc(o.Offers, func(offer Offer) bool { return len(offer.rationed) > 0 })
}

// HasChoiceOfSize reports whether the pods could go on new nodes of more than one size.
func (o *Outlook) HasChoiceOfSize() bool { return o.otherSizes || o.severalSizes() }

func (o *Outlook) severalSizes() bool {
	return slices.ContainsFunc(o.Offers, func(offer Offer) bool {
		last := o.Offers[len(o.Offers)-1]
		return !offer.Arriving() && (offer.Capacity.CPU != last.Capacity.CPU || offer.Capacity.Memory != last.Capacity.Memory)
	})
}

// Largest returns the most pods that one node takes.
func (o *Outlook) Largest() (room int64) {
	for _, offer := range o.Offers {
		room = max(room, offer.Room)
	}
	return room
}
