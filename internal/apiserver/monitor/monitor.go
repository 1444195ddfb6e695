// Package monitor exports Headroom's objects as Prometheus metrics.
package monitor

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-base/metrics"
	_ "k8s.io/component-base/metrics/prometheus/workqueue" // The controllers' queues.

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/accuracy"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// maxNamed bounds the pools, the ranges, the intents and the events that get series of their own.
const maxNamed = 200

var descriptions []*metrics.Desc

// describe takes no label that Prometheus gives to a target, such as namespace, pod, job or instance: it would rename ours.
func describe(name, help string, labels ...string) *metrics.Desc {
	descriptions = append(descriptions, metrics.NewDesc("headroom_"+name, help, labels, nil, metrics.ALPHA, ""))
	return descriptions[len(descriptions)-1]
}

var (
	leader        = describe("leader", "1 if this replica leads. Only the leader exports the metrics about objects.")
	stale         = describe("stale", "1 if this replica is cut off from the host, or still catching up.")
	enabled       = describe("controller_enabled", "1 for each controller that is on.", "controller")
	planAge       = describe("plan_age_seconds", "How long the oldest change has waited for a plan.")
	poolNodes     = describe("pool_nodes", "A pool's nodes: total, ready, min, max, needed or removable.", "pool", "count")
	poolResources = describe("pool_resource", "A pool's allocatable, requested and free cores, bytes, pod slots and GPUs.", "pool", "resource", "amount")
	rangeBlocks   = describe("range_blocks", "A pod range's allocated, reserved and free blocks.", "range", "family", "state")
	nodesLeft     = describe("range_nodes_left", "How many more nodes can get a block from a range.", "range")
	nodesPending  = describe("range_nodes_pending", "How many nodes wait for a block.", "range")
	cloudFault    = describe("cloud_fault", "1 for the gravest fault that keeps the cloud's controllers from their work, and 0 for the others.", "reason")
	accuracyPods  = describe("accuracy_pods", "Bound and pending pods, by how Headroom's view of them compares with what the scheduler did.", "state", "outcome")
	accuracyTime  = describe("accuracy_timestamp_seconds", "When Headroom last compared its view with the scheduler's.")
)

// Replica tells how this replica stands.
type Replica struct {
	Leads, Stale func() bool
	Controllers  []string
}

type collector struct {
	metrics.BaseStableCollector
	Replica
	engine *engine.Engine
}

// NewCollector returns a collector that reads the stores at each scrape, so that no series outlives its object.
func NewCollector(e *engine.Engine, replica Replica) metrics.StableCollector {
	return &collector{Replica: replica, engine: e}
}

func (c *collector) DescribeWithStability(out chan<- *metrics.Desc) {
	for _, d := range descriptions {
		out <- d
	}
}

type gauges chan<- metrics.Metric

func (g gauges) set(d *metrics.Desc, value float64, labels ...string) {
	g <- metrics.NewLazyConstMetric(d, metrics.GaugeValue, value, labels...)
}

// each visits the objects of a resource until visit has accepted maxNamed.
func each[T runtime.Object](e *engine.Engine, resource string, visit func(object T, named bool) (counts bool)) {
	var named int
	e.Store(resource).Each(func(object runtime.Object) {
		if visit(object.(T), named < maxNamed) {
			named++
		}
	})
}

func (c *collector) CollectWithStability(out chan<- metrics.Metric) {
	g, one := gauges(out), map[bool]float64{true: 1}
	g.set(leader, one[c.Leads()])
	g.set(stale, one[c.Stale()])
	for _, name := range c.Controllers {
		g.set(enabled, 1, name)
	}
	select {
	case <-c.engine.Ready():
	default:
		return
	}
	g.set(planAge, c.engine.PlanAge().Seconds())
	g.accuracy(c.engine.Accuracy())
	g.standing(c.engine)
	var cloud model.CloudHealth
	c.engine.Read(func(cluster *model.Cluster) { cloud = cluster.CloudHealth() })
	for _, fault := range model.CloudFaults {
		g.set(cloudFault, one[cloud.State == fault], string(fault))
	}
	each(c.engine, "nodepools", func(p *v1alpha1.NodePool, named bool) bool {
		if named {
			g.pool(p)
		}
		return true
	})
	each(c.engine, "ipamranges", func(r *v1alpha1.IPAMRange, named bool) bool {
		if named && r.Status.NodesLeft != nil {
			g.ipamRange(r)
		}
		return true
	})
	g.intents(c.engine)
	g.events(c.engine)
}

func (g gauges) accuracy(latest *engine.Accuracy) {
	if latest == nil {
		return
	}
	g.set(accuracyTime, float64(latest.Time.Unix()))
	for _, outcome := range accuracy.Outcomes {
		g.set(accuracyPods, float64(latest.Bound[outcome]), "bound", string(outcome))
		g.set(accuracyPods, float64(latest.Pending[outcome]), "pending", string(outcome))
	}
}

func (g gauges) pool(p *v1alpha1.NodePool) {
	status := &p.Status
	counts := map[string]*int32{"total": &status.Nodes.Total, "ready": &status.Nodes.Ready}
	if status.Size != nil {
		counts["min"], counts["max"] = status.Size.Min, status.Size.Max
	}
	if status.ScaleUp != nil {
		counts["needed"], counts["removable"] = &status.ScaleUp.NodesNeeded, &status.ScaleDown.RemovableNodes
	}
	for name, count := range counts {
		if count != nil {
			g.set(poolNodes, float64(*count), p.Name, name)
		}
	}
	for amount, list := range map[string]corev1.ResourceList{"allocatable": status.Allocatable, "requested": status.Requested, "free": status.Free} {
		for name, quantity := range list {
			// Pods can name any resource that they like, so only those that nodes have count.
			if name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourcePods ||
				strings.HasSuffix(string(name), "/gpu") && status.Allocatable.Name(name, "").Sign() > 0 {
				g.set(poolResources, quantity.AsFloat64Slow(), p.Name, string(name), amount)
			}
		}
	}
}

func (g gauges) ipamRange(r *v1alpha1.IPAMRange) {
	g.set(nodesLeft, float64(*r.Status.NodesLeft), r.Name)
	g.set(nodesPending, float64(r.Status.Nodes.Pending), r.Name)
	for _, f := range r.Status.Families {
		for state, blocks := range map[string]int64{"allocated": f.Allocated, "reserved": f.Reserved, "free": f.Free} {
			g.set(rangeBlocks, float64(blocks), r.Name, string(f.Family), state)
		}
	}
}
