package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const orders = 9

// order times from a pod's being unschedulable to the simulated provider's making a node for it, for one pod after another.
func (b *bench) order(ctx context.Context) (err error) {
	defer b.stop()
	if _, err := b.start(ctx, "--cloud-provider=simulated", "--cloud-config=", "--scan-interval=1h"); err != nil {
		return err
	}
	const selector = "pool=extra"
	defer func() {
		_, pods := b.Kubectl(ctx, "", "delete", "pods", "--all", "--force")
		_, pool := b.Kubectl(ctx, "", "delete", "pool", "extra")
		_, nodes := b.Kubectl(ctx, "", "delete", "nodes", "-l", selector)
		err = errors.Join(err, pods, pool, nodes)
	}()
	nodes, err := b.Kube.CoreV1().Nodes().Watch(ctx, metav1.ListOptions{LabelSelector: selector, TimeoutSeconds: new(int64(180))})
	if err != nil {
		return err
	}
	defer nodes.Stop()
	if _, err := b.Client.HeadroomV1alpha1().NodePools().Create(ctx, &v1alpha1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "extra"}, Spec: v1alpha1.NodePoolSpec{
		NodeSelector: &metav1.LabelSelector{MatchLabels: fixture.Pairs(selector)}, MaxSize: new(int32(orders + 1)),
	}}, metav1.CreateOptions{}); err != nil {
		return err
	}
	var times []time.Duration
	for i := range orders + 1 {
		pod := fixture.Pod("default", fmt.Sprint("waiting-", i), "", "cpu=3")
		pod.Spec.NodeSelector, pod.Status = fixture.Pairs(selector), corev1.PodStatus{Phase: corev1.PodPending,
			Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}}
		if err := b.Create(ctx, pod); err != nil {
			return err
		}
		began := time.Now()
		for event := (watch.Event{}); event.Type != watch.Added; {
			event = <-nodes.ResultChan()
			if event.Object == nil {
				pool, err := b.Kubectl(ctx, "", "get", "pool", "extra", "-o", "yaml")
				return errors.Join(fmt.Errorf("no node was ordered for pod %d:\n%s", i, pool), err)
			}
		}
		times = append(times, time.Since(began))
	}
	times = times[1:] // The first also waits for the provider to be read.
	report("Unschedulable pod to new node", "median %d ms, longest %d ms", percentile(times, 50).Milliseconds(), slices.Max(times).Milliseconds())
	return nil
}
