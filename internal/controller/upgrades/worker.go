package upgrades

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/controller/staticpodfile"
	"github.com/headroom-dev/headroom/internal/model/upgrade"
	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/internal/sim/rollout"
)

const (
	// stepLabel on a worker says what it does.
	stepLabel = "headroom.dev/static-pod-worker"
	mountPath = "/manifests"
)

// workerFlags say how workers are made.
type workerFlags struct{ image, namespace, dir string }

func (f *workerFlags) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.image, "static-pod-worker-image", "", "The image of the pods that replace static pods' files. It is this server's own. Without it, none is upgraded.")
	flags.StringVar(&f.namespace, "static-pod-worker-namespace", install.Namespace+install.WorkersSuffix, "The namespace of those pods. It must admit host paths.")
	flags.StringVar(&f.dir, "static-pod-manifest-dir", "/etc/kubernetes/manifests", "The kubelets' staticPodPath.")
}

func (f *workerFlags) check() error {
	var faults []error
	if reasons := content.IsDNS1123Label(f.namespace); len(reasons) > 0 {
		faults = append(faults, fmt.Errorf("--static-pod-worker-namespace: %q is not valid: %s", f.namespace, strings.Join(reasons, "; ")))
	}
	if !path.IsAbs(f.dir) {
		faults = append(faults, fmt.Errorf("--static-pod-manifest-dir: %q must be an absolute path", f.dir))
	}
	return errors.Join(faults...)
}

// workerName leaves the set and the revision out, so that no two workers can ever be at one step for one file.
func workerName(order rollout.Order) string {
	sum := sha256.Sum256([]byte(order.StaticPod().String() + "/" + order.Node))
	return fmt.Sprintf("%s-%s-%x", strings.TrimRight(fmt.Sprintf("%.32s", order.Name), ".-"), order.Step, sum[:8])
}

// worker returns the pod for an order. It has no owner, so losing Headroom's objects cannot end an upgrade half way.
func (f *workerFlags) worker(order rollout.Order) (*corev1.Pod, error) {
	task, err := json.Marshal(order.Task)
	if err != nil {
		return nil, err
	}
	var manifest []byte
	if order.Step == rollout.Install {
		if manifest, err = upgrade.Manifest(order.Set); err != nil {
			return nil, err
		}
	}
	args, env := staticpodfile.Invocation(order.Task, mountPath, manifest)
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: workerName(order),
			Labels: map[string]string{stepLabel: string(order.Step)}, Annotations: map[string]string{rollout.TaskAnnotation: string(task)}},
		Spec: corev1.PodSpec{
			NodeName: order.Node, RestartPolicy: corev1.RestartPolicyNever, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			// It calls no one, and must start where the pod to be rolled back has broken the pod network.
			HostNetwork: true, AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
			Volumes: []corev1.Volume{{Name: "manifests", VolumeSource: corev1.VolumeSource{
				HostPath: &corev1.HostPathVolumeSource{Path: path.Clean(f.dir), Type: new(corev1.HostPathDirectory)}}}},
			Containers: []corev1.Container{{
				Name: string(order.Step), Image: f.image, ImagePullPolicy: corev1.PullIfNotPresent, Args: args, Env: env,
				VolumeMounts: []corev1.VolumeMount{{Name: "manifests", MountPath: mountPath}},
				// It asks for nothing, so that a full node admits it.
				Resources: corev1.ResourceRequirements{
					Requests: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("0")}, Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("256Mi")}},
				TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
				SecurityContext: &corev1.SecurityContext{
					RunAsUser: new(int64(0)), RunAsGroup: new(int64(0)), AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
					Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: []corev1.Capability{"DAC_OVERRIDE"}},
					SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
					// Under SELinux, an ordinary container cannot write to the host's /etc.
					SELinuxOptions: &corev1.SELinuxOptions{Type: "spc_t"},
				},
			}},
		},
	}, nil
}
