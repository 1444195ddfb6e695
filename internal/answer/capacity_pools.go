package answer

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// supposePools returns the snapshot with the review's bounds and templates.
func (sc *scenario) supposePools() (*Snapshot, error) {
	s := sc.today
	sc.prices.Untyped = sets.New[string]()
	for i, supposed := range sc.spec.Pools {
		path, p := specPath.Child("pools").Index(i), sc.today.Pool(supposed.Name)
		if p == nil {
			var names []string
			for _, p := range s.Pools {
				names = append(names, p.Name)
			}
			return nil, field.Invalid(path.Child("name"), supposed.Name, noSuch("pool", supposed.Name, names))
		}
		if len(supposed.Limits) > 0 {
			if !p.Elastic() {
				return nil, field.Forbidden(path.Child("limits"), "Karpenter does not size pool "+p.Name+" by limits; set maxSize")
			}
			s = s.With(world.SetLimits(p.Name, supposed.Limits))
		}
		if most := supposed.MaxSize; most != nil {
			s = s.With(world.SetMax(p.Name, *most))
			if int(*most) < len(p.Members) {
				sc.notes = append(sc.notes, "pool "+p.Name+" has more nodes than that max, and keeps them: a max only stops growth")
			}
		}
		if supposed.Template != nil {
			template, err := sc.sized(p, supposed.Template.DeepCopy(), path.Child("template"))
			if err != nil {
				return nil, err
			}
			s = s.With(world.SetTemplate(p.Name, template))
		}
		if supposed.Replace {
			sc.replaced = append(sc.replaced, p.Members...)
		}
	}
	return s, nil
}

// sized completes a template that names only an instance type, from a node of that type or else from the table of prices.
func (sc *scenario) sized(p *world.Pool, t *v1alpha1.NodeTemplate, path *field.Path) (*v1alpha1.NodeTemplate, error) {
	instanceType := t.Labels[corev1.LabelInstanceTypeStable]
	if len(t.Allocatable)+len(t.Capacity) > 0 {
		if instanceType == "" {
			sc.prices.Untyped.Insert(p.Name)
		}
		return t, nil
	}
	var sample *model.Member
	types := sets.New[string]()
	for _, other := range sc.today.Pools {
		for _, m := range other.Members {
			types.Insert(m.Labels[corev1.LabelInstanceTypeStable])
			if m.Labels[corev1.LabelInstanceTypeStable] == instanceType && (sample == nil || m.Ready && !sample.Ready) {
				sample = m
			}
		}
	}
	if sample != nil {
		t.Allocatable, t.Capacity = sample.Allocatable.ResourceList(), karpenter.Capacity(sample.Capacity, sample.Allocatable).ResourceList()
		for key, value := range sample.Labels {
			if karpenter.OfType(key) {
				t.Labels[key] = cmp.Or(t.Labels[key], value)
			}
		}
		return t, nil
	}
	if t.Capacity = maps.Clone(sc.prices.Capacity(instanceType)); len(t.Capacity) > 0 {
		sc.notes = append(sc.notes, "no node is of type "+instanceType+", so it is taken to have the reserve, pod slots, architecture and other labels of pool "+p.Name+"'s nodes")
		return t, nil
	}
	detail := "no node is of this type, so its size is not known; give its cpu and memory, or a table of prices that has them"
	if known := slices.DeleteFunc(sets.List(types), func(name string) bool { return name == "" }); len(known) > 0 {
		detail += "; " + noSuch("type in the cluster", instanceType, known)
	}
	return nil, field.Invalid(path.Child("labels").Key(corev1.LabelInstanceTypeStable), instanceType, detail)
}
