package scaleintent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"

	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	// createDelay lets an autoscaler that is applied together with its intent arrive first.
	createDelay = 2 * time.Second
	// retireDelay is how long the HPA controller is given to bring the replicas back. It looks every 15 seconds.
	retireDelay = time.Minute
	// lookAgain is how often a missing workload is looked for. Custom ones are not watched.
	lookAgain = 15 * time.Second
)

// create makes NAME-hpa. The workload owns it, so it goes when the workload does.
func (p *pass) create(ctx context.Context) error {
	var wait time.Duration
	p.remember(p.Key, func(m *memo) {
		if m.missingSince.IsZero() {
			m.missingSince = p.engine.Now()
		}
		wait = m.missingSince.Add(createDelay).Sub(p.engine.Now())
	})
	if wait > 0 {
		p.queue.AddAfter(p.Key, wait)
		return nil
	}
	target, uid, replicas, err := p.findTarget(ctx)
	if apierrors.IsNotFound(err) {
		p.State.Refusal = &model.Refusal{Reason: "TargetNotFound", Message: fmt.Sprintf(
			"%s was not found, or has no scale subresource; create it, or correct the intent's name or spec.targetRef", p.Target)}
		p.queue.AddAfter(p.Key, lookAgain)
		return nil
	} else if err != nil {
		return p.refuse("TargetUnreadable", err)
	}
	if refusal := p.claimedByKEDA(ctx, target); refusal != nil {
		p.State.Refusal = refusal
		p.queue.AddAfter(p.Key, lookAgain)
		return nil
	}

	if o := p.State.Override; o != nil && !o.Created {
		p.State.Override = nil // Its autoscaler is gone.
	}
	baseline := intent.Pinned(replicas)
	if p.State.Override != nil {
		baseline = p.State.Override.Baseline
	}
	goal := p.Goal(baseline, intent.Pinned(replicas))
	if goal.Shortfall != nil && goal.Shortfall.Reason != intent.Clamped {
		p.State.Refusal = nil
		return nil
	}
	bounds, change := goal.Bounds, p.revision(nil, goal.Bounds)
	override := p.begin(target.Name+"-hpa", baseline)
	override.Created, override.Raise = true, raiseOf(p.Situation, goal)
	hpa := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{
			Name: override.HPA, Labels: map[string]string{"app.kubernetes.io/managed-by": fieldManager},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name, UID: uid}},
		},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name},
			MinReplicas:    &bounds.MinReplicas, MaxReplicas: bounds.MaxReplicas,
		},
	}
	err = p.send(ctx, change, func(dryRun []string) (*autoscaler, error) {
		return fromHPA(p.hpas().Create(ctx, hpa, metav1.CreateOptions{FieldManager: fieldManager, DryRun: dryRun}))
	})
	if apierrors.IsAlreadyExists(err) || err != nil && override.Pending == nil {
		p.State.Override = nil // Nothing was made, so whatever has that name is not ours.
	}
	return err
}

// findTarget looks the workload up in the host's discovery, and reads its scale subresource.
func (p *pass) findTarget(ctx context.Context) (target v1alpha1.TargetRef, uid types.UID, replicas int32, err error) {
	if w := p.Workload; w != nil {
		return w.Ref, w.UID, w.Replicas, nil
	}
	_, lists, err := discovery.ServerGroupsAndResourcesWithContext(ctx, p.Kube.Discovery())
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return target, "", 0, err
	}
	var found schema.GroupVersionResource
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, r := range list.APIResources {
			scalable := slices.ContainsFunc(list.APIResources, func(sub metav1.APIResource) bool { return sub.Name == r.Name+"/scale" })
			if !scalable || !strings.EqualFold(r.Kind, p.Target.Kind) || p.Target.APIVersion != "" && p.Target.Group() != version.Group {
				continue
			}
			if found.Empty() {
				found, target = version.WithResource(r.Name), v1alpha1.TargetRef{APIVersion: list.GroupVersion, Kind: r.Kind, Name: p.Target.Name}
			} else if found.Group != version.Group {
				return target, "", 0, fmt.Errorf("both %s and %s have the kind %s; set spec.targetRef.apiVersion", found.Group, version.Group, r.Kind)
			}
		}
	}
	if found.Empty() {
		return target, "", 0, apierrors.NewNotFound(schema.GroupResource{}, p.Target.Name)
	}
	scale, err := p.dynamic.Resource(found).Namespace(p.Key.Namespace).Get(ctx, target.Name, metav1.GetOptions{}, "scale")
	if err != nil {
		return target, "", 0, err
	}
	count, _, err := unstructured.NestedInt64(scale.Object, "spec", "replicas")
	return target, scale.GetUID(), int32(count), err
}

// retire deletes the autoscaler that Headroom made, once it has brought the replicas back.
func (p *pass) retire(ctx context.Context) (done bool, err error) {
	replicas, _ := p.Replicas()
	if history := p.State.History; len(history) > 0 && replicas != 0 && replicas != p.State.Override.Baseline.MaxReplicas {
		if wait := history[len(history)-1].Time.Add(retireDelay).Sub(p.engine.Now()); wait > 0 {
			p.queue.AddAfter(p.Key, wait)
			return false, nil
		}
	}
	err = p.remove(ctx, "the intent has ended")
	return err == nil, err
}

// yield makes way for a user's own autoscaler: with two, neither would work.
func (p *pass) yield(ctx context.Context) error {
	if p.live == nil || untouched(p.live) {
		if err := p.remove(ctx, "the workload now has its own"); err != nil {
			return err
		}
		p.State.Override = nil
	} else {
		p.State.Override.Created = false
	}
	return p.store(ctx)
}

func (p *pass) remove(ctx context.Context, because string) error {
	if p.live == nil {
		return nil
	}
	subject := p.subject(p.Key)
	if err := p.hpas().Delete(ctx, p.live.Name, *metav1.NewRVDeletionPrecondition(p.live.object.GetResourceVersion())); err != nil {
		return err
	}
	p.Events.Eventf(subject, corev1.EventTypeNormal, "Deleted", "Deleted HorizontalPodAutoscaler %s, which Headroom made, because %s", p.live.Name, because)
	return nil
}
