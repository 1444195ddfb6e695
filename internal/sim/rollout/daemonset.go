package rollout

import (
	"errors"
	"slices"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/headroom-dev/headroom/internal/model/share"
	"github.com/headroom-dev/headroom/internal/model/upgrade"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	// NeedUpgrade is OpenYurt's condition on the pods of a DaemonSet in OTA mode.
	NeedUpgrade corev1.PodConditionType = "PodNeedUpgrade"
	// generationLabel on a pod repeats the DaemonSet's annotation appsv1.DeprecatedTemplateGeneration, as it was when the pod was made.
	generationLabel = "pod-template-generation"
)

// DaemonSet is what a plan reads of one.
type DaemonSet struct {
	Namespace, Name string
	UID             types.UID
	// Selector matches its pods and its revisions.
	Selector   string
	Generation int64
	// Observed is set once Kubernetes has recorded the revision of this generation.
	Observed bool
	Strategy upgrade.Strategy
	// Fault says why it is left alone, or is nil.
	Fault error

	templateGeneration string
	minReady           time.Duration
	// placement holds the fields of the template that say which nodes get a pod.
	placement corev1.PodSpec
}

// NewDaemonSet compacts a DaemonSet. It returns nil for one that asks for no strategy, or is being deleted.
func NewDaemonSet(ds *appsv1.DaemonSet) *DaemonSet {
	if _, asked := ds.Annotations[upgrade.StrategyAnnotation]; !asked || ds.DeletionTimestamp != nil {
		return nil
	}
	spec := fit.AsDaemon(&ds.Spec.Template).Spec
	d := &DaemonSet{
		Namespace: ds.Namespace, Name: ds.Name, UID: ds.UID, Selector: metav1.FormatLabelSelector(ds.Spec.Selector),
		Generation: ds.Generation, Observed: ds.Status.ObservedGeneration >= ds.Generation,
		templateGeneration: ds.Annotations[appsv1.DeprecatedTemplateGeneration], minReady: time.Duration(ds.Spec.MinReadySeconds) * time.Second,
		placement: corev1.PodSpec{NodeName: spec.NodeName, NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations},
	}
	d.Strategy, d.Fault = upgrade.ParseStrategy(ds.Annotations)
	if d.Fault == nil && ds.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType {
		d.Fault = errors.New("spec.updateStrategy.type must be OnDelete, or else Kubernetes replaces the pods itself")
	}
	return d
}

// Revision returns the hash of the newest of a DaemonSet's revisions, or "". A rollback makes an old one the newest again.
func (d *DaemonSet) Revision(history []appsv1.ControllerRevision) (hash string) {
	var newest int64
	for i := range history {
		if r, owner := &history[i], metav1.GetControllerOf(&history[i]); owner != nil && owner.UID == d.UID && r.Revision > newest {
			newest, hash = r.Revision, r.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
		}
	}
	return hash
}

// DaemonPod is a pod of a DaemonSet.
type DaemonPod struct {
	Pod
	Owner      types.UID
	generation string
	// Offer is its condition NeedUpgrade. It is zero if it has none.
	Offer Offer
}

// Offer tells a pod's owner whether there is a newer revision.
type Offer struct {
	Status  corev1.ConditionStatus
	Message string
}

// NewDaemonPod compacts a pod. It returns nil for one that has no controller.
func NewDaemonPod(pod *corev1.Pod) *DaemonPod {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return nil
	}
	p := &DaemonPod{Pod: newPod(pod, pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]), Owner: owner.UID, generation: share.String(pod.Labels[generationLabel])}
	if p.Node == "" {
		p.Node = intendedNode(pod.Spec.Affinity)
	}
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == NeedUpgrade }); i >= 0 {
		p.Offer = Offer{pod.Status.Conditions[i].Status, share.String(pod.Status.Conditions[i].Message)}
	}
	return p
}

// intendedNode reads the term by which the DaemonSet controller sends a pod to its node.
func intendedNode(affinity *corev1.Affinity) string {
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return ""
	}
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}

func (d *DaemonSet) madeLast(pod *DaemonPod) bool {
	return pod.generation != "" && pod.generation == d.templateGeneration
}

// has goes by the same two signs as Kubernetes.
func (d *DaemonSet) has(pod *DaemonPod, revision string) bool {
	return pod.Revision == revision || d.madeLast(pod)
}

// Offer returns the condition that a pod should have.
func (d *DaemonSet) Offer(pod *DaemonPod, revision string) Offer {
	switch {
	case !d.Strategy.OTA:
		return Offer{}
	case d.has(pod, revision):
		return Offer{Status: corev1.ConditionFalse}
	default:
		return Offer{corev1.ConditionTrue, "controllerrevision: " + revision}
	}
}

// DaemonPlan says what to do now for a DaemonSet.
type DaemonPlan struct {
	Progress
	Delete []*DaemonPod
	// Wake is when to plan again if nothing changes, or zero.
	Wake time.Time
}

// Plan is for a DaemonSet with no Fault. It passes over pods that are not that set's.
func (d *DaemonSet) Plan(c Cluster, revision string, pods []*DaemonPod) DaemonPlan {
	on := map[string][]*DaemonPod{}
	var anyOld bool
	for _, pod := range pods {
		if pod.Owner == d.UID && !pod.Terminating {
			on[pod.Node] = append(on[pod.Node], pod)
			anyOld = anyOld || !d.has(pod, revision)
		}
	}
	if !anyOld || d.Strategy.OTA {
		c.Heard = nil // No node waits on another.
	}
	s := &survey{Cluster: c, subject: upgrade.DaemonSet(d.Namespace, d.Name), revision: revision, strategy: d.Strategy, minReady: d.minReady}
	affinity := nodeaffinity.NewRequiredNodeAffinity(d.placement.NodeSelector, d.placement.Affinity)
	var candidate corev1.Node
	for _, node := range c.Nodes {
		candidate.Name, candidate.Labels = node.Name, node.Labels
		if suits, _ := affinity.Match(&candidate); suits && (d.placement.NodeName == "" || d.placement.NodeName == node.Name) {
			d.place(s, node, on[node.Name])
		}
	}
	var plan DaemonPlan
	for _, node := range s.choose() {
		plan.Delete = append(plan.Delete, on[node.Name]...)
	}
	plan.Progress, plan.Wake = s.progress("no node suits its pods"), s.wake
	return plan
}

func (d *DaemonSet) place(s *survey, node *Node, pods []*DaemonPod) {
	taint, repelled := corehelpers.FindMatchingUntoleratedTaint(logr.Discard(), node.Taints, d.placement.Tolerations,
		func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }, true)
	switch {
	case len(pods) == 0 && repelled:
	case len(pods) != 1 && !node.Ready:
		s.add(node, nil, offline())
	case len(pods) == 0:
		s.add(node, nil, upgrading("it is waiting for its new pod"))
	case len(pods) > 1:
		s.add(node, nil, upgrading("it has more than one pod"))
	case d.has(pods[0], s.revision):
		s.add(node, &pods[0].Pod, s.current(node, &pods[0].Pod, d.madeLast(pods[0]) && d.templateGeneration != "1"))
	case node.Ready && repelled:
		s.add(node, &pods[0].Pod, place{state: v1alpha1.UpgradeOffline, message: "the taint " + taint.Key + " would keep a new pod off it"})
	default:
		s.add(node, &pods[0].Pod, s.old(node, &pods[0].Pod))
	}
}
