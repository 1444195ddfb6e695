package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/headroom-dev/headroom/internal/model/upgrade"
	"github.com/headroom-dev/headroom/internal/sim/rollout"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// progressOf reads the set that an argument names.
func (s *session) progressOf(ctx context.Context, arg string) (setProgress, error) {
	ref, err := parseSetRef(arg, s.namespace)
	if err != nil {
		return setProgress{}, err
	}
	if ref.Kind == staticPodSetKind {
		set, err := s.api.StaticPodSets().Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return setProgress{}, err
		}
		return progressOfStatic(set), nil
	}
	ds, err := s.kube.AppsV1().DaemonSets(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return setProgress{}, err
	}
	found, err := s.daemonProgress(ctx, []appsv1.DaemonSet{*ds})
	if err != nil || len(found) == 0 {
		return setProgress{}, cmp.Or(err, fmt.Errorf("%s is left to Kubernetes: it lacks the annotation %s, or is being deleted", ref, upgrade.StrategyAnnotation))
	}
	return found[0], nil
}

// staticProgress is silent for those who are no administrators, and where there is no server that has the kind.
func (s *session) staticProgress(ctx context.Context) (all []setProgress) {
	list, err := s.api.StaticPodSets().List(ctx, metav1.ListOptions{})
	if err != nil {
		if !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
			s.note("Warning: StaticPodSets are left out: %v", err)
		}
		return nil
	}
	for i := range list.Items {
		all = append(all, progressOfStatic(&list.Items[i]))
	}
	return all
}

func progressOfStatic(set *v1alpha1.StaticPodSet) setProgress {
	status := set.Status
	p := setProgress{setRef: setRef{Kind: staticPodSetKind, Name: set.Name}, Revision: status.Revision,
		Total: status.TotalNumber, Ready: status.ReadyNumber, Upgraded: status.UpgradedNumber, Nodes: status.Nodes}
	if status.Revision != "" {
		p.Strategy = cmp.Or(set.Spec.UpgradeStrategy.Type, v1alpha1.UpgradeRolling)
	}
	for _, c := range status.Conditions {
		if c.Type == v1alpha1.ConditionUpgraded || c.Type == v1alpha1.ConditionRecordsReadable {
			p.Reason, p.Message = c.Reason, c.Message
		}
	}
	return p
}

// compactAll lists objects a page at a time, and keeps a record of each that has one.
func compactAll[L, O runtime.Object, R any](ctx context.Context, list func(context.Context, metav1.ListOptions) (L, error), selector string, compact func(O) *R) (records []*R, _ error) {
	err := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	}).
		EachListItem(ctx, metav1.ListOptions{LabelSelector: selector}, func(object runtime.Object) error {
			if record := compact(object.(O)); record != nil {
				records = append(records, record)
			}
			return nil
		})
	return records, err
}

// daemonProgress makes the controller's own plan for those DaemonSets that ask for a strategy.
func (s *session) daemonProgress(ctx context.Context, daemonSets []appsv1.DaemonSet) ([]setProgress, error) {
	all := []setProgress{}
	if !slices.ContainsFunc(daemonSets, func(ds appsv1.DaemonSet) bool { return rollout.NewDaemonSet(&ds) != nil }) {
		return all, nil
	}
	nodes, err := compactAll[*corev1.NodeList](ctx, s.kube.CoreV1().Nodes().List, "", rollout.NewNode)
	if err != nil {
		return nil, fmt.Errorf("progress depends on which nodes are ready: %w", err)
	}
	for i := range daemonSets {
		if set := rollout.NewDaemonSet(&daemonSets[i]); set != nil {
			p, err := s.progressOfDaemon(ctx, set, nodes)
			if err != nil {
				return nil, err
			}
			all = append(all, p)
		}
	}
	return all, nil
}

func (s *session) progressOfDaemon(ctx context.Context, set *rollout.DaemonSet, nodes []*rollout.Node) (setProgress, error) {
	p := setProgress{setRef: setRef{daemonSetKind, set.Namespace, set.Name}}
	if set.Fault != nil {
		p.Reason, p.Message = "InvalidUpdateStrategy", set.Fault.Error()
		return p, nil
	}
	if p.Strategy = v1alpha1.UpgradeRolling; set.Strategy.OTA {
		p.Strategy = v1alpha1.UpgradeOTA
	}
	history, historyErr := s.kube.AppsV1().ControllerRevisions(set.Namespace).List(ctx, metav1.ListOptions{LabelSelector: set.Selector})
	pods, podsErr := compactAll[*corev1.PodList](ctx, s.kube.CoreV1().Pods(set.Namespace).List, set.Selector, rollout.NewDaemonPod)
	if err := errors.Join(historyErr, podsErr); err != nil {
		return p, err
	}
	revision := set.Revision(history.Items)
	if !set.Observed || revision == "" {
		p.Reason, p.Message = "Pending", "Kubernetes has yet to record the DaemonSet's latest revision"
		return p, nil
	}
	plan := set.Plan(rollout.Cluster{Nodes: nodes, Now: s.now}, revision, pods)
	p.Revision, p.Total, p.Ready, p.Upgraded, p.Nodes = revision, &plan.Total, &plan.Ready, &plan.Upgraded, plan.Nodes
	p.Reason, p.Message = plan.Condition.Reason, plan.Condition.Message
	return p, nil
}
