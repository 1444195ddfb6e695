package chart

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// workload gathers what the manifests say of one workload.
type workload struct {
	v1alpha1.ReviewWorkload
	// origin is the object that makes its pods, or else the first that scales it. The paths are of fields in that.
	origin                   *object
	templatePath, targetPath string
	remarks                  []string
	scaling
	// scalable is set for the kinds that a live autoscaler may scale.
	scalable bool
	// lender names the Deployment whose template an Argo Rollout uses, and retiresLender says that it takes that one's place.
	lender        string
	retiresLender bool
	unjudged      bool
}

// mention returns the workload that a target stands for.
func (b *builder) mention(o *object, target v1alpha1.TargetRef, targetPath string) *workload {
	k := key{o.Namespace, target.IntentName()}
	if b.byKey[k] == nil {
		b.byKey[k] = &workload{ReviewWorkload: v1alpha1.ReviewWorkload{Namespace: k.namespace, Name: k.name, TargetRef: &target}, origin: o, targetPath: targetPath, scalable: true}
		b.workloads = append(b.workloads, b.byKey[k])
	}
	return b.byKey[k]
}

func (o *object) target() v1alpha1.TargetRef {
	return v1alpha1.TargetRef{APIVersion: o.APIVersion, Kind: o.Kind, Name: cmp.Or(o.Name, o.GenerateName)}
}

// define adds an object that makes pods, and has describe say how many. Of two with one name the later counts, as in an apply.
func (b *builder) define(o *object, template *corev1.PodTemplateSpec, templatePath string, describe func(*workload)) error {
	target := o.target()
	if target.Name == "" {
		return errors.New("metadata.name: Required value")
	}
	// Each object with a generated name is one more.
	for n := 2; o.Name == "" && b.byKey[key{o.Namespace, target.IntentName()}] != nil; n++ {
		target.Name = fmt.Sprint(o.GenerateName, n)
	}
	hook, runs := hookOf(o)
	if !runs {
		b.PassedOver, b.skippedPods = append(b.PassedOver, o.String()+" ("+hook+")"), true
		return nil
	}
	w := b.mention(o, target, "")
	if w.Template != nil {
		b.warn(o.where + ": it takes the place of the earlier object of that name")
	}
	*w = workload{ReviewWorkload: v1alpha1.ReviewWorkload{Namespace: w.Namespace, Name: w.Name, TargetRef: &target, Template: template, Apart: hook != ""},
		origin: o, templatePath: templatePath, targetPath: "metadata", scaling: w.scaling}
	if w.Apart {
		w.remarks = append(w.remarks, hook+", placed by itself")
	}
	if reading := b.Prefix.Read(o.Annotations); reading != nil && reading.Spec != nil {
		w.ask(reading.Spec)
	} else if reading != nil {
		b.warn(o.where + ": " + reading.Problems[0].Message)
	}
	describe(w)
	return nil
}

// hookOf describes an object that runs before or after the rest, and reports whether an install or an upgrade runs it.
func hookOf(o *object) (hook string, runs bool) {
	for _, tool := range []struct {
		name, key string
		events    []string
	}{
		{"a Helm hook", "helm.sh/hook", []string{"pre-install", "post-install", "pre-upgrade", "post-upgrade"}},
		{"an Argo CD hook", "argocd.argoproj.io/hook", []string{"presync", "sync", "postsync"}},
	} {
		if events := strings.Fields(strings.ReplaceAll(strings.ToLower(o.Annotations[tool.key]), ",", " ")); len(events) > 0 {
			if slices.ContainsFunc(events, func(event string) bool { return slices.Contains(tool.events, event) }) {
				return tool.name, true
			}
			return fmt.Sprintf("%s for %.50s", tool.name, strings.Join(events, ", ")), false
		}
	}
	return "", true
}

// UnjudgedMark is in the notChecked of each of a Chart's Unjudged.
const UnjudgedMark = "the pods of a custom kind"

// cannotJudge gives an object the verdict Unknown, whatever scales it.
func (b *builder) cannotJudge(o *object, why string) {
	w := b.mention(o, o.target(), "metadata")
	w.unjudged = true
	b.Unjudged = append(b.Unjudged, v1alpha1.WorkloadFit{Namespace: w.Namespace, Name: w.Name, Message: why,
		Fit: v1alpha1.Fit{Verdict: v1alpha1.VerdictUnknown, NotChecked: []string{UnjudgedMark + " (" + o.String() + ")"}}})
}

// borrowTemplates gives each Argo Rollout with a workloadRef the template of its Deployment.
func (b *builder) borrowTemplates() {
	for _, w := range b.workloads {
		if w.lender == "" {
			continue
		}
		lender := b.byKey[key{w.Namespace, w.lender}]
		if lender == nil || lender.Template == nil {
			b.cannotJudge(w.origin, "its pods are those of Deployment "+w.lender+", which is not in the manifests; add it")
			continue
		}
		w.Template = lender.Template
		if w.retiresLender {
			lender.Replicas, lender.scalable = new(int32(0)), false
			lender.remarks = append(lender.remarks, w.origin.String()+" scales it down")
		}
	}
}
