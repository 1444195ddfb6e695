package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// nodeList is a NodePoolNodes that may span pools.
type nodeList struct {
	metav1.TypeMeta
	Items []pooledNode `json:"items"`
}

type pooledNode struct {
	v1alpha1.PoolNode
	Pool string `json:"pool"`
}

func (s *session) getNodes(ctx context.Context, q query, noHeaders bool) error {
	nodes, err := s.findNodes(ctx, q)
	if err != nil {
		return err
	}
	list := nodeList{metav1.TypeMeta{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: "NodePoolNodes"}, nodes}
	return emit(s, list, func() {
		if len(nodes) == 0 {
			s.note("No resources found.")
			return
		}
		rows := [][]string{{"NAME", "POOL", "FREE CPU", "FREE MEMORY", "PODS", "REMOVABLE", "KEPT BY", "DETAIL"}}
		for _, node := range nodes {
			rows = append(rows, nodeRow(node))
		}
		for i := 0; i < len(rows) && s.output != wideOutput; i++ {
			rows[i] = rows[i][:len(rows[i])-1]
		}
		if noHeaders {
			rows = rows[1:]
		}
		s.table(rows)
	})
}

// findNodes takes each name for a node's or, failing that, for a pool's.
func (s *session) findNodes(ctx context.Context, q query) ([]pooledNode, error) {
	pools, err := listOf[v1alpha1.NodePoolList](ctx, s.answers, poolsResource, "", labels.Everything())
	if err != nil {
		return nil, err
	}
	all := []pooledNode{}
	for _, pool := range pools.Items {
		members, err := s.answers.poolNodes(ctx, pool.Name)
		if apierrors.IsNotFound(err) {
			continue // Its last node has just gone.
		} else if err != nil {
			return nil, err
		}
		for _, node := range members.Items {
			all = append(all, pooledNode{node, pool.Name})
		}
	}
	if !q.selector.Empty() {
		selected, err := s.answers.selectNodes(ctx, q.selector)
		return slices.DeleteFunc(all, func(node pooledNode) bool { return !selected.Has(node.Name) }), err
	}
	if len(q.names) == 0 {
		return all, nil
	}

	named := []pooledNode{}
	for _, name := range q.names {
		if i := slices.IndexFunc(all, func(node pooledNode) bool { return node.Name == name }); i >= 0 {
			named = append(named, all[i])
			continue
		}
		if !slices.ContainsFunc(pools.Items, func(pool v1alpha1.NodePool) bool { return pool.Name == name }) {
			return nil, fmt.Errorf("there is no node or pool %s", name)
		}
		named = append(named, slices.DeleteFunc(slices.Clone(all), func(node pooledNode) bool { return node.Pool != name })...)
	}
	return named, nil
}

func nodeRow(node pooledNode) []string {
	cpu, memory, pods, removable := table.Unknown, table.Unknown, table.Unknown, table.Unknown
	if node.Requested != nil {
		cpu = strconv.FormatFloat(node.Free.Cpu().AsFloat64Slow(), 'f', 2, 64)
		memory = strconv.FormatFloat(node.Free.Memory().AsFloat64Slow()/(1<<30), 'f', 1, 64) + "Gi"
		used := node.Requested[corev1.ResourcePods]
		pods = fmt.Sprintf("%d/%d", used.Value(), used.Value()+node.Free.Pods().Value())
	}
	if node.Removable != nil {
		removable = map[bool]string{true: "yes", false: "no"}[*node.Removable]
	}
	reason, detail := table.None, table.None
	if len(node.Blockers) > 0 {
		first := node.Blockers[0]
		reason, detail = first.Reason, cmp.Or(first.Pod, "the node")+": "+first.Message
	}
	return []string{node.Name, node.Pool, cpu, memory, pods, removable, reason, detail}
}
