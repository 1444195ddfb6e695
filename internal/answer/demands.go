package answer

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/sim/world"
)

// demands returns all that needs room: pending pods, the replicas that schedules are about to ask for, and pools' spare room.
func (in Input) demands(sim *world.Simulation) []world.Demand {
	demands := sim.Waiting()
	for _, question := range in.upcoming {
		if demand := fit.Missing(sim, question); demand.Count > 0 {
			demands = append(demands, demand)
		}
	}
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
