package admit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/model"
)

// witnessed asks the workload's own replica whether an admission plugin is on, and then its neighbours. shows returns
// whether a replica was changed as the plugin would, and whether it tells at all.
func (q *inquiry) witnessed(shows func(lesson) (on, tells bool)) (on, known bool) {
	if q.own != nil && q.sure {
		if on, tells := shows(*q.own); tells {
			return on, true
		}
	}
	for _, l := range q.neighbours() {
		changed, tells := shows(l)
		on, known = on || changed && tells, known || tells
	}
	return on, known
}

// weighPlugin makes a change that a plugin is known to make, or files it under some possible ones.
func (q *inquiry) weighPlugin(c change, possible *[]change, shows func(lesson) (on, tells bool)) {
	if on, known := q.witnessed(shows); on {
		c.apply(q.Result)
	} else if !known {
		*possible = append(*possible, c)
	}
}

// weighNamespace serves the plugins PodNodeSelector and PodTolerationRestriction, which are off by default.
func (q *inquiry) weighNamespace(defaults *model.PodDefaults) {
	if defaults.Broken && q.own == nil {
		q.Doubts = append(q.Doubts, "whether admission reads the namespace's node-selector or defaultTolerations annotation, which does not parse")
	}
	if selector := defaults.NodeSelector; len(selector) > 0 {
		has := func(pod *corev1.Pod) bool {
			return selector.AsSelectorPreValidated().Matches(labels.Set(pod.Spec.NodeSelector))
		}
		q.weighPlugin(change{"whether admission applies the namespace's node-selector annotation", func(r *Result) {
			if labels.Conflicts(selector, r.Spec.NodeSelector) {
				r.refuse("NodeAffinity", "the node selector conflicts with the namespace's, which is %s", selector)
			}
			r.Spec.NodeSelector = labels.Merge(selector, r.Spec.NodeSelector)
		}}, &q.worse, func(l lesson) (on, tells bool) { return has(l.after), !has(l.before) })
	}
	if len(defaults.Tolerations) > 0 {
		q.weighTolerations("whether admission applies the namespace's defaultTolerations annotation", func(*corev1.Pod) []corev1.Toleration { return defaults.Tolerations })
	}
}

// weighDevices serves the plugin ExtendedResourceToleration, which GKE and EKS turn on.
func (q *inquiry) weighDevices() {
	q.weighTolerations("whether the admission plugin ExtendedResourceToleration is on", func(pod *corev1.Pod) (tolerations []corev1.Toleration) {
		eachContainer(&pod.Spec, func(c *corev1.Container) {
			for name := range c.Resources.Requests {
				if extended(name) {
					tolerations = append(tolerations, corev1.Toleration{Key: string(name), Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
				}
			}
		})
		slices.SortFunc(tolerations, func(a, b corev1.Toleration) int { return strings.Compare(a.Key, b.Key) })
		return tolerations
	})
}

// weighTolerations serves a plugin that gives a pod the tolerations which are due to it.
func (q *inquiry) weighTolerations(cause string, due func(*corev1.Pod) []corev1.Toleration) {
	lacked := func(pod *corev1.Pod) []corev1.Toleration {
		return withGained(nil, pod.Spec.Tolerations, due(pod), tolerationKey)
	}
	if missing := lacked(q.Pod); len(missing) > 0 {
		q.weighPlugin(change{cause, func(r *Result) { r.Spec.Tolerations = slices.Concat(r.Spec.Tolerations, missing) }}, &q.better,
			func(l lesson) (on, tells bool) { return len(lacked(l.after)) == 0, len(lacked(l.before)) > 0 })
	}
}
