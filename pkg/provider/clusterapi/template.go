package clusterapi

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/model/autoscaler"
	"github.com/headroom-dev/headroom/internal/model/limits"
)

// template describes a group's new node as Cluster Autoscaler would: by its infrastructure
// template, and over that by its annotations. It returns nil if they do not tell its CPU and memory.
func (v *view) template(ctx context.Context, group *object) (*corev1.Node, error) {
	var spec machineSpec
	var machineLabels map[string]string
	if t := group.Spec.Template; t != nil {
		spec, machineLabels = t.Spec, t.Metadata.Labels
	}
	infra, unread := v.infrastructure(ctx, group.Namespace, spec.InfrastructureRef)
	capacity := capacityOf(infra)

	// With the size that the infrastructure gives as their default, the annotations need not be complete.
	annotations := map[string]string{}
	for key, name := range map[string]corev1.ResourceName{"cpu": corev1.ResourceCPU, "memory": corev1.ResourceMemory, "maxPods": corev1.ResourcePods} {
		if quantity := capacity[name]; !quantity.IsZero() {
			annotations[autoscaler.CapacityPrefix+key] = quantity.String()
		}
	}
	maps.Copy(annotations, group.Annotations)
	node, err := autoscaler.Template(annotations)
	if err != nil || node.Status.Capacity == nil {
		return nil, cmp.Or(err, unread)
	}
	maps.Copy(capacity, node.Status.Capacity)
	node.Status.Capacity = capacity

	own := labels.Set{
		corev1.LabelArchStable: cmp.Or(infra.Status.NodeInfo.Architecture, "amd64"), corev1.LabelOSStable: cmp.Or(infra.Status.NodeInfo.OperatingSystem, "linux"),
	}
	if spec.FailureDomain != "" {
		own[corev1.LabelTopologyZone] = spec.FailureDomain
	}
	for key, value := range machineLabels {
		if reachesNodes(key) {
			own[key] = value
		}
	}
	annotated, err := labels.ConvertSelectorToLabelsMap(annotations[autoscaler.CapacityPrefix+"labels"])
	node.Labels = labels.Merge(own, annotated)
	for _, taint := range spec.Taints {
		// A taint that is set only once is for start-up.
		if taint.Propagation != "OnInitialization" && !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint.Taint) }) {
			node.Spec.Taints = append(node.Spec.Taints, taint.Taint)
		}
	}
	return node, err
}

// infrastructure returns a blank object if there is none, or if it cannot be read.
func (v *view) infrastructure(ctx context.Context, namespace string, ref reference) (*object, error) {
	if ref.Name == "" || ref.groupKind().Group == "" {
		return &object{}, nil
	}
	all, err := v.mirror(ref.groupKind()).cached(ctx)
	if err != nil {
		return &object{}, fmt.Errorf("the infrastructure template %s: %w", ref.Name, err)
	}
	if i := slices.IndexFunc(all, func(o *object) bool { return o.Namespace == namespace && o.Name == ref.Name }); i >= 0 {
		return all[i], nil
	}
	return &object{}, nil
}

// capacityOf leaves out what is no quantity, as Cluster Autoscaler does.
func capacityOf(infra *object) corev1.ResourceList {
	capacity := corev1.ResourceList{}
	for name, raw := range infra.Status.Capacity {
		if text := strings.Trim(string(raw), `"`); limits.CheckQuantity(text) == nil {
			if quantity, err := resource.ParseQuantity(text); err == nil {
				capacity[name] = quantity
			}
		}
	}
	return capacity
}

// reachesNodes reports whether Cluster API copies a Machine's label to its Node.
func reachesNodes(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return domain == "node-role.kubernetes.io" ||
		strings.HasSuffix("."+domain, "."+corev1.LabelNamespaceNodeRestriction) || strings.HasSuffix("."+domain, ".node."+apiGroup)
}
