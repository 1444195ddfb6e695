package answer

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/admit"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/sim/world"
)

// demands returns all that needs room: pending pods, the replicas that schedules and events are about to ask for, and pools' spare room.
func demands(ctx context.Context, sim *world.Simulation) []world.Demand {
	return slices.Concat(sim.Waiting(), scheduled(ctx, sim), spare(sim))
}

// scheduled returns the replicas that open and coming windows and events add. Those of one namespace share its quotas, in order of name.
func scheduled(ctx context.Context, sim *world.Simulation) (demands []world.Demand) {
	if awaitsProvider(sim.Snapshot) {
		return nil
	}
	quotas, allowance := admit.Ledger{}, sim.NewAllowance(ctx)
	for subject := range sim.Subjects.All() {
		booked := sim.Applied && subject.HasIntent() && sim.ScaleEvents.Any(subject.Namespace)
		if !booked && subject.Declared.Value == nil && len(subject.StandIns) == 0 && (subject.Workload == nil || subject.Workload.Annotations == nil) {
			continue
		}
		allowance.Charge(subject.Namespace, func() {
			sim.Spend(overhead)
			s := intent.Read(sim.Scaling, subject.Key(), sim.Now)
			replicas := s.ScheduledMin(sim.Now, sim.Now.Add(sim.Settings.LeadTime))
			if booked {
				raised, steps := intent.Highest(sim.Scaling, subject.Key(), sim.Now, sim.Now.Add(sim.Settings.LeadTime+1))
				sim.Spend(steps)
				replicas = max(replicas, raised.MinReplicas)
			}
			if replicas == 0 {
				return
			}
			demands = append(demands, fit.Missing(sim, quotas, fit.Question{Namespace: subject.Namespace, Target: s.Target, Replicas: replicas})...)
		})
	}
	return demands
}

func spare(sim *world.Simulation) (demands []world.Demand) {
	for _, pool := range sim.Pools {
		spare := pool.Spec.Spare
		if spare == nil || spare.Pods == 0 {
			continue
		}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"spare": pool.Name}},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: spare.Requests}}}}}
		for _, variant := range sim.Template(pool).Variants {
			for _, taint := range variant.Taints {
				pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists})
			}
		}
		demands = append(demands, world.Demand{Pod: shape.Of(pod), Count: int64(spare.Pods), Name: "spare " + pool.Name, Pool: pool.Name})
	}
	return demands
}
