package poolautoscaler_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// This file plays a cloud that does whatever it is asked, so that all restraint is the controller's.

// group is a part of the pool web, in the zone of its name.
type group struct {
	id                  string
	least, most, target int32
	hold                provider.Hold
	// lingers lists a dying machine as running, noStock makes none, noBoot has new ones never join, and respelled gives them IDs unlike their nodes'.
	lingers, noStock, noBoot, respelled, noTemplate bool
}

type machine struct {
	name  string
	group *group
	// joins and ends are zero if it never will. ordered is set if Headroom has deleted it.
	joins, ends     time.Time
	joined, ordered bool
}

func (m *machine) nodeID() string { return "test://" + m.name }

func (m *machine) id() string {
	if m.group.respelled {
		return "i-" + strings.ReplaceAll(m.name, "-", "")
	}
	return m.nodeID()
}

// report is what the cloud had at one time.
type report struct {
	at     time.Time
	groups []provider.Group
}

func (s *site) machinesOf(g *group) []*machine {
	return slices.DeleteFunc(sorted(s.machines), func(m *machine) bool { return m.group != g })
}

func (s *site) launch(g *group) *machine {
	m := &machine{name: s.newName(g.id), group: g}
	if !g.noBoot {
		m.joins = time.Now().Add(s.bootTime)
	}
	s.machines[m.name] = m
	return m
}

func (s *site) join(m *machine) {
	node := fixture.Node(m.name, "pool=web,"+corev1.LabelTopologyZone+"="+m.group.id)
	node.UID, node.Spec.ProviderID, node.CreationTimestamp, m.joined = types.UID(m.name), m.nodeID(), metav1.Now(), true
	s.putNode(node)
}

// die has a node's kubelet stop, and Kubernetes taint it for that.
func (s *site) die(name string) {
	if node := s.nodes[name]; node != nil && isReady(node) {
		s.putNode(fixture.With(node.DeepCopy(), fixture.NotReady, func(n *corev1.Node) {
			n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule})
		}))
	}
}

func (s *site) runCloud() {
	due := func(t time.Time) bool { return !t.IsZero() && !time.Now().Before(t) }
	for _, m := range sorted(s.machines) {
		if due(m.ends) {
			delete(s.machines, m.name)
			s.die(m.name)
		} else if due(m.joins) && !m.joined && !m.ordered {
			s.join(m)
		}
	}
	for _, g := range s.groups {
		for running := len(slices.DeleteFunc(s.machinesOf(g), func(m *machine) bool { return m.ordered })); running < int(g.target) && !g.noStock; running++ {
			s.launch(g)
		}
	}
	s.reports = append(slices.DeleteFunc(s.reports, func(r report) bool { return time.Since(r.at) > time.Minute }), report{time.Now(), s.describe()})
}

func (s *site) describe() (groups []provider.Group) {
	for _, g := range s.groups {
		described := provider.Group{ID: g.id, Min: new(g.least), Max: new(g.most), Target: g.target}
		for _, m := range s.machinesOf(g) {
			described.Instances = append(described.Instances, provider.Instance{ID: m.id(), Deleting: m.ordered && !g.lingers})
		}
		groups = append(groups, described)
	}
	return groups
}

// reported is describe as of faults.lag ago. It never goes back in time.
func (s *site) reported() []provider.Group {
	groups := s.describe()
	if s.faults.lag == 0 {
		s.reportedAt = time.Now().Add(time.Nanosecond)
	} else if oldest := time.Now().Add(-s.faults.lag); oldest.After(s.reportedAt) {
		s.reportedAt = oldest
	}
	if i := slices.IndexFunc(s.reports, func(r report) bool { return !r.at.Before(s.reportedAt) }); i >= 0 {
		groups = slices.Clone(s.reports[i].groups)
	}
	for i, g := range s.groups {
		groups[i].Hold, groups[i].KeepOne = g.hold, g.noTemplate
	}
	return groups
}

// cloud is one Headroom's provider.
type cloud struct{ *process }

func (cloud) ClusterID() string { return "test" }

func (c cloud) read(do func(*site)) error {
	c.site.mu.Lock()
	defer c.site.mu.Unlock()
	if c.killed || c.site.chance(c.site.faults.errors) {
		return errors.New("the cloud is down")
	}
	do(c.site)
	return nil
}

// write may fail, lose its request or its reply, take effect late, or be the last thing that Headroom does.
func (c cloud) write(id string, do func(*site, *group)) (err error) {
	return errors.Join(c.read(func(s *site) {
		apply := func() { do(s, s.group(id)) }
		switch {
		case s.chance(s.faults.lostRequests):
		case s.chance(s.faults.lostReplies):
			apply()
		case s.chance(s.faults.late):
			s.after(time.Duration(1+s.random.IntN(60))*time.Second, apply)
		default:
			apply()
			c.killed = s.chance(s.faults.crashes)
			return
		}
		err = context.DeadlineExceeded
		c.killed = s.chance(s.faults.crashes)
	}), err)
}

func (c cloud) Groups(context.Context) (groups []provider.Group, err error) {
	err = c.read(func(s *site) { groups = s.reported() })
	return groups, err
}

func (c cloud) Resize(_ context.Context, id string, from, to int32) error {
	c.checkHold(id, to > from)
	return c.write(id, func(s *site, g *group) { s.retarget(g, to-from, fmt.Sprintf("%s %+d", id, to-from)) })
}

func (c cloud) DeleteInstance(_ context.Context, id, instance string, _ *corev1.Node) error {
	c.checkHold(id, false)
	return c.write(id, func(s *site, g *group) {
		i := slices.IndexFunc(s.machinesOf(g), func(m *machine) bool { return m.id() == instance })
		if i < 0 {
			return
		}
		m := s.machinesOf(g)[i]
		if m.ordered {
			s.t.Errorf("%s: %s was deleted twice", s.age(), m.name)
		}
		for _, pod := range s.podsOn(m.name) {
			if pod.DeletionTimestamp == nil || time.Now().Before(pod.DeletionTimestamp.Time) {
				s.t.Errorf("%s: %s was deleted under the pod %s", s.age(), m.name, pod.Name)
			}
		}
		m.ordered, m.ends = true, time.Now().Add(s.dyingTime)
		s.retarget(g, -1, "-"+m.name)
	})
}

func (c cloud) checkHold(id string, grows bool) {
	s := c.site
	s.mu.Lock()
	defer s.mu.Unlock()
	// An order may cross a new hold, which the provider is there to catch. A removal has just read the group.
	if hold := s.group(id).hold; hold.Reason != "" && !c.killed && (!grows || !hold.MayGrow && time.Since(s.heldAt) > time.Minute) {
		s.t.Errorf("%s: %s was changed while it was %s", s.age(), id, hold.Reason)
	}
}

func (s *site) retarget(g *group, by int32, change string) {
	g.target += by
	s.changes, s.changedAt, s.ordered = append(s.changes, change), time.Now(), s.ordered+int(max(by, 0))
	s.t.Logf("%s: %s", s.age(), change)
	if by < 0 && g.target < g.least || by > 0 && g.target > g.most {
		s.t.Errorf("%s: %s went to %d, which is outside %d..%d", s.age(), g.id, g.target, g.least, g.most)
	}
}

func (c cloud) Template(_ context.Context, id string) (node *corev1.Node, err error) {
	err = c.read(func(s *site) {
		if !s.group(id).noTemplate {
			node = fixture.Node("template", "pool=web,"+corev1.LabelTopologyZone+"="+id)
		}
	})
	return node, err
}

func (c cloud) Exists(_ context.Context, node *corev1.Node) (exists bool, err error) {
	err = c.read(func(s *site) { exists = s.machines[node.Name] != nil })
	return exists, err
}

func (c cloud) GroupOf(_ context.Context, node *corev1.Node) (string, error) {
	return node.Labels[corev1.LabelTopologyZone], c.read(func(*site) {})
}
