package chart

import (
	"cmp"
	"fmt"
	"math"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/source/apicheck"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// readers holds the kinds that make or scale pods, as Kind.group.
var readers = map[string]func(*builder, *object) error{
	"Pod":                                 withSpec((*builder).addPod),
	"ReplicationController":               withSpec((*builder).addReplicated),
	"ReplicaSet.apps":                     withSpec((*builder).addReplicated),
	"Deployment.apps":                     withSpec((*builder).addDeployment),
	"StatefulSet.apps":                    withSpec((*builder).addReplicated),
	"DaemonSet.apps":                      withSpec((*builder).addDaemonSet),
	"Job.batch":                           withSpec((*builder).addJob),
	"CronJob.batch":                       withSpec((*builder).addCronJob),
	"HorizontalPodAutoscaler.autoscaling": withSpec((*builder).addHPA),
	"ScaleIntent.headroom.dev":            withSpec((*builder).addIntent),
	"ScaledObject.keda.sh":                withSpec((*builder).addScaledObject),
	"ScaledJob.keda.sh":                   withSpec((*builder).addScaledJob),
	"Rollout.argoproj.io":                 withSpec((*builder).addRollout),
}

// withSpec decodes an object's spec for add.
func withSpec[Spec any](add func(*builder, *object, *Spec) error) func(*builder, *object) error {
	return func(b *builder, o *object) error {
		var whole struct {
			Spec Spec `json:"spec"`
		}
		if err := apicheck.Decode(o.json, &whole); err != nil {
			return err
		}
		return add(b, o, &whole.Spec)
	}
}

const templatePath = "spec.template"

func (b *builder) addPod(o *object, spec *corev1.PodSpec) error {
	template := &corev1.PodTemplateSpec{Spec: *spec}
	template.Labels, template.Annotations = o.Labels, o.Annotations
	return b.define(o, template, "", func(w *workload) { w.Replicas = new(int32(1)) })
}

// replicated is what is read of a kind that keeps a number of pods. Only those like a StatefulSet have the rest.
type replicated struct {
	Replicas            *int32                         `json:"replicas"`
	Template            corev1.PodTemplateSpec         `json:"template"`
	Claims              []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
	Ordinals            appsv1.StatefulSetOrdinals     `json:"ordinals"`
	PodManagementPolicy appsv1.PodManagementPolicyType `json:"podManagementPolicy"`
}

func (b *builder) addReplicated(o *object, spec *replicated) error {
	return b.define(o, &spec.Template, templatePath, func(w *workload) {
		w.Replicas, w.scalable = spec.Replicas, true
		if len(spec.Claims) > 0 {
			w.Stateful = &v1alpha1.StatefulClaims{VolumeClaimTemplates: spec.Claims, FirstOrdinal: spec.Ordinals.Start, Parallel: spec.PodManagementPolicy == appsv1.ParallelPodManagement}
		}
	})
}

func (b *builder) addDeployment(o *object, spec *appsv1.DeploymentSpec) error {
	return b.define(o, &spec.Template, templatePath, func(w *workload) {
		w.Replicas, w.scalable = spec.Replicas, true
		if spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType && !spec.Paused {
			w.Rollout = rolling(spec.Strategy.RollingUpdate, spec.Replicas)
		}
	})
}

// rolling fills in a Deployment's defaults, which an Argo Rollout shares.
func rolling(update *appsv1.RollingUpdateDeployment, replicas *int32) *v1alpha1.RolloutStrategy {
	given, quarter := ptr.Deref(update, appsv1.RollingUpdateDeployment{}), intstr.FromString("25%")
	return &v1alpha1.RolloutStrategy{MaxSurge: ptr.Deref(given.MaxSurge, quarter), MaxUnavailable: ptr.Deref(given.MaxUnavailable, quarter), Replicas: replicas}
}

func (b *builder) addDaemonSet(o *object, spec *appsv1.DaemonSetSpec) error {
	return b.define(o, &spec.Template, templatePath, func(w *workload) {
		w.OnEachNode = true
		if update := spec.UpdateStrategy.RollingUpdate; update != nil && update.MaxSurge != nil && spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType {
			w.Rollout = &v1alpha1.RolloutStrategy{MaxSurge: *update.MaxSurge}
		}
	})
}

// podsAtOnce returns the most pods that a Job runs at a time.
func podsAtOnce(spec *batchv1.JobSpec) int32 {
	return min(ptr.Deref(spec.Parallelism, 1), ptr.Deref(spec.Completions, math.MaxInt32))
}

func (w *workload) runJobs(spec *batchv1.JobSpec, jobs int32, suspended *bool) {
	w.Replicas = new(int32(min(int64(jobs)*int64(podsAtOnce(spec)), math.MaxInt32)))
	if ptr.Deref(suspended, false) {
		w.remarks = append(w.remarks, fmt.Sprintf("it is suspended, and would else ask for %d", *w.Replicas))
		*w.Replicas = 0
	}
}

func (b *builder) addJob(o *object, spec *batchv1.JobSpec) error {
	return b.define(o, &spec.Template, templatePath, func(w *workload) { w.runJobs(spec, 1, spec.Suspend) })
}

func (b *builder) addCronJob(o *object, spec *batchv1.CronJobSpec) error {
	job := &spec.JobTemplate.Spec
	return b.define(o, &job.Template, "spec.jobTemplate.spec.template", func(w *workload) { w.runJobs(job, 1, spec.Suspend) })
}

// kedaMax is KEDA's default for maxReplicaCount.
const kedaMax = 100

type scaledJob struct {
	Job     batchv1.JobSpec `json:"jobTargetRef"`
	MaxJobs *int32          `json:"maxReplicaCount"`
}

func (b *builder) addScaledJob(o *object, spec *scaledJob) error {
	return b.define(o, &spec.Job.Template, "spec.jobTargetRef.template", func(w *workload) { w.runJobs(&spec.Job, ptr.Deref(spec.MaxJobs, kedaMax), nil) })
}

// rollout is what is read of an Argo Rollout.
type rollout struct {
	Replicas    *int32                 `json:"replicas"`
	Template    corev1.PodTemplateSpec `json:"template"`
	WorkloadRef struct {
		Name      string `json:"name"`
		ScaleDown string `json:"scaleDown"`
	} `json:"workloadRef"`
	Strategy struct {
		BlueGreen *struct{} `json:"blueGreen"`
		Canary    struct {
			appsv1.RollingUpdateDeployment
			TrafficRouting     *struct{} `json:"trafficRouting"`
			DynamicStableScale bool      `json:"dynamicStableScale"`
		} `json:"canary"`
	} `json:"strategy"`
}

func (b *builder) addRollout(o *object, spec *rollout) error {
	return b.define(o, &spec.Template, templatePath, func(w *workload) {
		canary := &spec.Strategy.Canary
		w.Replicas, w.scalable, w.Rollout = spec.Replicas, true, rolling(&canary.RollingUpdateDeployment, spec.Replicas)
		w.lender, w.retiresLender = spec.WorkloadRef.Name, cmp.Or(spec.WorkloadRef.ScaleDown, "never") != "never"
		// These keep all the old pods until all the new ones run.
		if spec.Strategy.BlueGreen != nil || canary.TrafficRouting != nil && !canary.DynamicStableScale {
			w.Rollout.MaxSurge, w.Rollout.MaxUnavailable, w.Rollout.AllAtOnce = intstr.FromString("100%"), intstr.FromInt32(0), true
		}
	})
}
