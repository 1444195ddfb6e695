package admit

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model/shape"
)

// lesson is a pod as its template had it, and as admission left it. Its methods do the same to another pod.
type lesson struct {
	before, after *corev1.Pod
	// rewrites is set if something could have changed what the template says. Else only additions are admission's.
	rewrites bool
}

// applyTo changes a pod as admission changed the replica. It reports whether it had to guess at a request.
// The pod then shares memory with the replica.
func (l lesson) applyTo(pod *corev1.Pod, defaults corev1.ResourceRequirements) (guessed bool) {
	guessed = l.resize(&pod.Spec, defaults)
	l.inject(&pod.Spec)
	l.label(pod)
	l.steer(&pod.Spec)
	l.tolerate(&pod.Spec)
	l.relate(&pod.Spec)
	return guessed
}

// renamed reports whether the replica lacks one of the template's containers. It is then from before a rename, and its extras are not injected.
func (l lesson) renamed() bool {
	return !ContainerNames(&l.after.Spec).IsSuperset(ContainerNames(&l.before.Spec))
}

// owned reports whether a controller made the replica. One that merely matches the selector is from no template,
// so what it lacks was not taken away, and is no sign of an earlier one.
func (l lesson) owned() bool { return len(l.after.OwnerReferences) > 0 }

// contradicts reports whether the replica differs in a request or a node selector that the template sets.
func (l lesson) contradicts() (found bool) {
	for key, value := range l.before.Spec.NodeSelector {
		found = found || l.after.Spec.NodeSelector[key] != value
	}
	return found || l.resized()
}

// resized reports whether a request that the template sets has been changed, and not by the Vertical Pod Autoscaler.
func (l lesson) resized() (found bool) {
	live := resourcesByName(&l.after.Spec)
	eachContainer(&l.before.Spec, func(c *corev1.Container) {
		for name, request := range c.Resources.Requests {
			found = found || !request.Equal(live[c.Name].Requests[name])
		}
	})
	return found && !autoscaled(l.after)
}

func autoscaled(pod *corev1.Pod) bool {
	_, marked := pod.Annotations[shape.VPAUpdatesKey]
	return marked
}

func resourcesByName(spec *corev1.PodSpec) map[string]corev1.ResourceRequirements {
	all := map[string]corev1.ResourceRequirements{}
	eachContainer(spec, func(c *corev1.Container) { all[c.Name] = c.Resources })
	return all
}

// resize rewrites the requests and limits of the template's own containers. defaults are those of the namespace's LimitRanges.
func (l lesson) resize(spec *corev1.PodSpec, defaults corev1.ResourceRequirements) (guessed bool) {
	before, after := resourcesByName(&l.before.Spec), resourcesByName(&l.after.Spec)
	eachContainer(spec, func(c *corev1.Container) {
		was, known := before[c.Name]
		if is, live := after[c.Name]; known && live {
			guessed = l.rewrite(&c.Resources.Requests, was.Requests, is.Requests, defaults.Requests) || guessed
			l.rewrite(&c.Resources.Limits, was.Limits, is.Limits, defaults.Limits)
		}
	})
	return guessed
}

func (l lesson) rewrite(list *corev1.ResourceList, was, is, defaults corev1.ResourceList) (guessed bool) {
	fillIn(list, nil)
	for name, live := range is {
		old, had := was[name]
		wanted, wants := (*list)[name]
		standard, defaulted := defaults[name]
		switch {
		case had && old.Equal(live):
		case autoscaled(l.after) && !extended(name), !had && !wants && extended(name):
			(*list)[name] = live
		case !l.rewrites:
		case !had:
			// It was a default, which the template's own value beats. One below today's LimitRange is from an earlier one.
			if !wants && (!defaulted || live.Cmp(standard) > 0) {
				(*list)[name] = live
			}
		case !wants || wanted.Equal(old):
			(*list)[name] = live
		default:
			// One sample does not tell a floor from a ratio.
			guessed = true
			if live.Cmp(wanted) > 0 {
				(*list)[name] = live
			}
		}
	}
	for name := range was {
		if _, kept := is[name]; !kept && l.rewrites && l.owned() {
			delete(*list, name)
		}
	}
	return guessed
}

// defaultLike gives every container the requests and limits that the replica's first was given for want of its own.
func (l lesson) defaultLike(spec *corev1.PodSpec) {
	if len(l.before.Spec.Containers) == 0 || autoscaled(l.after) {
		return
	}
	first := l.before.Spec.Containers[0]
	gained := func(was, is corev1.ResourceList) corev1.ResourceList {
		is = maps.Clone(is)
		maps.DeleteFunc(is, func(name corev1.ResourceName, _ resource.Quantity) bool {
			_, had := was[name]
			return had
		})
		return is
	}
	live := resourcesByName(&l.after.Spec)[first.Name]
	eachContainer(spec, func(c *corev1.Container) {
		fillIn(&c.Resources.Requests, gained(first.Resources.Requests, live.Requests))
		fillIn(&c.Resources.Limits, gained(first.Resources.Limits, live.Limits))
	})
}

// extended reports whether a resource is a device's, or some other that Kubernetes does not know itself.
func extended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

// inject adds the containers, volumes and device claims that the replica gained.
func (l lesson) inject(spec *corev1.PodSpec) {
	own := ContainerNames(&l.before.Spec).Union(ContainerNames(spec))
	// An injected container keeps its place, which matters among init containers.
	merge := func(live, wanted []corev1.Container) (merged []corev1.Container) {
		for i, c := range live {
			if !own.Has(c.Name) {
				ahead := min(max(i-len(merged), 0), len(wanted))
				merged, wanted = append(append(merged, wanted[:ahead]...), c), wanted[ahead:]
			}
		}
		return append(merged, wanted...)
	}
	was, is := &l.before.Spec, &l.after.Spec
	spec.InitContainers, spec.Containers = merge(is.InitContainers, spec.InitContainers), merge(is.Containers, spec.Containers)
	spec.Volumes = withGained(spec.Volumes, was.Volumes, is.Volumes, func(v *corev1.Volume) string { return v.Name })
	spec.ResourceClaims = withGained(spec.ResourceClaims, was.ResourceClaims, is.ResourceClaims, func(c *corev1.PodResourceClaim) string { return c.Name })
	if was.Resources == nil && spec.Resources == nil {
		spec.Resources = is.Resources
	}
}

// withGained appends to a list the items of is that neither it nor was has.
func withGained[T any, K comparable](list, was, is []T, key func(*T) K) []T {
	if len(is) == 0 {
		return list
	}
	known := sets.New[K]()
	for _, items := range [][]T{list, was} {
		for i := range items {
			known.Insert(key(&items[i]))
		}
	}
	for i := range is {
		if !known.Has(key(&is[i])) {
			list = append(slices.Clip(list), is[i])
		}
	}
	return list
}

// ownLabels are those that a controller or a binding gives to one pod or one revision.
var ownLabels = sets.New(appsv1.DefaultDeploymentUniqueLabelKey, appsv1.StatefulSetRevisionLabel, appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel,
	"pod-template-generation", corev1.LabelTopologyZone, corev1.LabelTopologyRegion)

func (l lesson) label(pod *corev1.Pod) {
	after := maps.Clone(l.after.Labels)
	maps.DeleteFunc(after, func(key, _ string) bool { return ownLabels.Has(key) })
	pod.Labels = l.withEntries(pod.Labels, l.before.Labels, after)
}

// withEntries returns a copy of a map with the entries that the replica gained or had rewritten.
func (l lesson) withEntries(entries, was, is map[string]string) map[string]string {
	merged := maps.Clone(entries)
	for key, value := range is {
		old, had := was[key]
		if _, has := entries[key]; !had && !has || had && old != value && l.rewrites {
			if merged == nil {
				merged = map[string]string{}
			}
			merged[key] = value
		}
	}
	return merged
}

// changes reports whether the lesson would change its own template, other than in its labels.
func (l lesson) changes(defaults corev1.ResourceRequirements) bool {
	pod := l.before.DeepCopy()
	l.applyTo(pod, defaults)
	return !equality.Semantic.DeepEqual(pod.Spec, l.before.Spec)
}
