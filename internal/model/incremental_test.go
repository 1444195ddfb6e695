package model_test

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/autoscaler"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// input is one kind of record, with the current record under each name.
type input interface {
	change(*rapid.T, *model.Cluster)
	load(*model.Cluster)
}

type records[R any] struct {
	names   []string
	draw    func(t *rapid.T, name string) *R
	set     func(*model.Cluster, *R, *R)
	current map[string]*R
}

func newInput[R any](set func(*model.Cluster, *R, *R), draw func(*rapid.T, string) *R, names ...string) input {
	return &records[R]{names, draw, set, map[string]*R{}}
}

func (r *records[R]) change(t *rapid.T, c *model.Cluster) {
	name := oneOf(t, r.names...)
	before, after := r.current[name], r.draw(t, name)
	r.current[name] = after
	if before != nil && oneOf(t, false, false, true) {
		after = nil
		delete(r.current, name)
	}
	r.set(c, before, after)
}

func (r *records[R]) load(c *model.Cluster) {
	for _, record := range r.current {
		r.set(c, nil, record)
	}
}

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "choice") }

func drawNode(t *rapid.T, name string) *model.Node {
	node := fixture.Node(name, oneOf(t, "", "kops.k8s.io/instancegroup=red", "kops.k8s.io/instancegroup=blue", "karpenter.sh/nodepool=red"),
		fixture.Annotated(oneOf(t, "", "cluster.x-k8s.io/owner-kind=MachineSet,cluster.x-k8s.io/owner-name=set-abcde,cluster.x-k8s.io/cluster-name=ours")))
	node.Spec.PodCIDRs = oneOf(t, nil, []string{"10.0.0.0/24"}, []string{"10.0.1.0/24", "fd00::/64"}, []string{"10.0.0.0/23"}, []string{"10.9.0.0/24"})
	node.Spec.Unschedulable = oneOf(t, false, true)
	return model.NewNode(node)
}

func drawPod(t *rapid.T, name string) *model.Pod {
	return model.NewPod(fixture.Pod("ns", name, oneOf(t, "", "a", "b", "c"), oneOf(t, "cpu=1", "cpu=3,example.com/gpu=1"),
		oneOf(t, fixture.Phase(corev1.PodPending), fixture.Addresses("10.0.0.5"), fixture.Addresses("10.0.1.5"))))
}

func newInputs() []input {
	return []input{
		newInput((*model.Cluster).SetNode, drawNode, "a", "b", "c"),
		newInput((*model.Cluster).SetPod, drawPod, "p", "q", "r", "s"),
		newInput((*model.Cluster).SetNamespace, func(t *rapid.T, name string) *model.Namespace {
			return &model.Namespace{Name: name, Terminating: oneOf(t, false, false, true)}
		}, "ns"),
		newInput((*model.Cluster).SetHPA, func(t *rapid.T, name string) *model.HPA {
			return model.NewHPA(fixture.HPA("ns", name, oneOf(t, "Deployment/web", "Deployment/db"), 1, oneOf[int32](t, 2, 3)))
		}, "h", "i"),
		newInput((*model.Cluster).SetHint, func(t *rapid.T, name string) *model.NetworkSettings {
			return &model.NetworkSettings{Source: name, Pods: []netip.Prefix{netip.MustParsePrefix(oneOf(t, "10.0.0.0/22", "10.0.0.0/12"))}}
		}, model.KubeadmConfig, model.KubeProxyConfig),
		newInput((*model.Cluster).SetServiceCIDR, func(t *rapid.T, name string) *model.ServiceCIDR {
			return &model.ServiceCIDR{Name: name, Prefixes: []netip.Prefix{netip.MustParsePrefix(oneOf(t, "10.0.1.0/25", "10.96.0.0/16"))}}
		}, "kubernetes"),
		newInput((*model.Cluster).SetAutoscalerStatus, func(t *rapid.T, _ string) *model.AutoscalerStatus {
			group := autoscaler.Group{Name: oneOf(t, "red.prod", "blue", "green"), Min: new(int32(1)), Max: new(int32(5)), Target: new(oneOf[int32](t, 0, 2))}
			return &model.AutoscalerStatus{Status: autoscaler.Status{Groups: []autoscaler.Group{group}}}
		}, "status"),
		newInput((*model.Cluster).SetKarpenterPool, func(t *rapid.T, name string) *karpenter.Pool {
			return &karpenter.Pool{Name: name, Limits: karpenter.Amounts{karpenter.Nodes: oneOf[int64](t, 4, 8)}}
		}, "red", "green"),
		newInput((*model.Cluster).SetKarpenterClaim, func(t *rapid.T, name string) *karpenter.Claim {
			return &karpenter.Claim{Name: name, Pool: oneOf(t, "red", "green")}
		}, "claim"),
		newInput((*model.Cluster).SetMachineGroup, func(t *rapid.T, name string) *model.MachineGroup {
			return &model.MachineGroup{Kind: "MachineDeployment", NamespacedName: types.NamespacedName{Name: name}, Cluster: oneOf(t, "ours", "theirs"), Min: new(int32(0)), Max: new(int32(3))}
		}, "set", "blue"),
		newInput((*model.Cluster).SetMachineGroup, func(t *rapid.T, name string) *model.MachineGroup {
			return &model.MachineGroup{Kind: "MachineSet", NamespacedName: types.NamespacedName{Name: name}, Cluster: "ours", Deployment: oneOf(t, "", "blue")}
		}, "set-abcde"),
	}
}

// outputs holds derived objects as the engine does: it derives only those that the model says were touched.
type outputs map[string]runtime.Object

func keep[T any, P interface {
	*T
	runtime.Object
}](o outputs, name string, object P) {
	key := fmt.Sprintf("%T %s", object, name)
	o[key] = object
	if object == nil {
		delete(o, key)
	}
}

func (o outputs) update(c *model.Cluster) outputs {
	changes := c.TakeChanges()
	for name := range changes.Pools {
		keep(o, name, pool.Derive(c, name, time.Time{}))
	}
	for name := range changes.Allocations {
		keep(o, name, ipam.Allocation(c, name))
	}
	for name := range changes.Ranges {
		keep(o, name, ipam.Range(c, name))
	}
	for key := range changes.Intents {
		keep(o, key.String(), intent.Derive(c, key, time.Time{}))
	}
	return o
}

func TestIncrementalResultsEqualAFreshStart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live, published, inputs := model.NewCluster(model.Settings{}), outputs{}, newInputs()
		for range 40 {
			// Nodes and pods change most.
			inputs[max(rapid.IntRange(-4, len(inputs)-1).Draw(t, "input"), oneOf(t, 0, 1))].change(t, live)
			fresh := model.NewCluster(model.Settings{})
			for _, in := range inputs {
				in.load(fresh)
			}
			if diff := cmp.Diff(outputs{}.update(fresh), published.update(live), cmp.Comparer(func(a, b metav1.Time) bool { return a.Equal(&b) })); diff != "" {
				t.Fatalf("-fresh +incremental:\n%s", diff)
			}
			checkTotals(t, inputs, published)
		}
	})
}

// checkTotals adds up the records without the model.
func checkTotals(t *rapid.T, inputs []input, published outputs) {
	nodes := inputs[0].(*records[model.Node]).current
	var wantCPU, gotCPU, gotNodes int64
	for _, pod := range inputs[1].(*records[model.Pod]).current {
		if nodes[pod.Node] != nil {
			wantCPU += pod.Requests.CPU
		}
	}
	for _, object := range published {
		if p, ok := object.(*v1alpha1.NodePool); ok {
			gotCPU, gotNodes = gotCPU+p.Status.Requested.Cpu().MilliValue(), gotNodes+int64(p.Status.Nodes.Total)
		}
	}
	if gotCPU != wantCPU || gotNodes != int64(len(nodes)) {
		t.Fatalf("the pools hold %d nodes and %dm, want %d and %dm", gotNodes, gotCPU, len(nodes), wantCPU)
	}
}
