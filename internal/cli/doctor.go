package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// diagnosis is the result of one check: ok, warning or failed.
type diagnosis struct {
	Check   string `json:"check"`
	Result  string `json:"result"`
	Message string `json:"message"`
}

type diagnoses []diagnosis

func (d *diagnoses) add(check, result, format string, args ...any) {
	*d = append(*d, diagnosis{check, result, fmt.Sprintf(format, args...)})
}

// conditioned holds the fields that are read of the APIService and of Headroom's own objects.
type conditioned struct {
	Spec struct {
		Service struct {
			Namespace string `json:"namespace"`
		} `json:"service"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// apiService reads the APIService, whose Service is in Headroom's namespace.
func (s *session) apiService(ctx context.Context) (service conditioned, err error) {
	service.Spec.Service.Namespace = install.Namespace
	object, err := s.dynamic.Resource(install.APIServices).Get(ctx, install.APIServiceName, metav1.GetOptions{})
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &service)
	}
	return service, err
}

func (s *session) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Check the installation; the exit code is 1 if something is broken", Args: cobra.NoArgs,
		RunE: s.connected(func(command *cobra.Command, _ []string) error {
			found := s.diagnose(command.Context())
			err := emit(s, found, func() {
				rows := [][]string{{"CHECK", "RESULT", "DETAIL"}}
				for _, d := range found {
					rows = append(rows, []string{d.Check, d.Result, d.Message})
				}
				s.table(rows)
			})
			if slices.ContainsFunc(found, func(d diagnosis) bool { return d.Result == "failed" }) {
				return errors.Join(err, exitCode(1))
			}
			return err
		}),
	}
}

func (s *session) diagnose(ctx context.Context) (d diagnoses) {
	service, err := s.apiService(ctx)
	namespace, available := service.Spec.Service.Namespace, meta.FindStatusCondition(service.Status.Conditions, "Available")
	switch {
	case apierrors.IsNotFound(err):
		d.add("APIService", "failed", `%s does not exist; install Headroom with "kubectl apply -k artifacts/deploy"`, install.APIServiceName)
		return d
	case err != nil:
		d.add("APIService", "failed", "%v", err)
	case available == nil || available.Status != metav1.ConditionTrue:
		d.add("APIService", "failed", "it is not available, so no namespace can finish deleting; see the pods in %s, or delete it. %s",
			namespace, ptr.Deref(available, metav1.Condition{}).Message)
	default:
		d.add("APIService", "ok", "%s is available", install.APIServiceName)
	}

	if deployment, err := s.kube.AppsV1().Deployments(namespace).Get(ctx, install.Name, metav1.GetOptions{}); err != nil {
		d.add("Replicas", "warning", "%v", err)
	} else if ready := deployment.Status.ReadyReplicas; ready < 2 {
		d.add("Replicas", "warning", "%d ready; with fewer than 2, a restart holds up namespace deletion", ready)
	} else {
		d.add("Replicas", "ok", "%d ready", ready)
	}

	lease, err := s.kube.CoordinationV1().Leases(namespace).Get(ctx, install.Name, metav1.GetOptions{})
	switch {
	case err != nil:
		d.add("Leader", "warning", "%v", err)
	case ptr.Deref(lease.Spec.HolderIdentity, "") == "" || lease.Spec.RenewTime == nil || (clock.RealClock{}).Since(lease.Spec.RenewTime.Time).Seconds() > 60:
		d.add("Leader", "failed", "no replica is renewing the Lease; see the logs of the pods in %s", namespace)
	default:
		d.add("Leader", "ok", "%s", *lease.Spec.HolderIdentity)
	}
	if _, err := s.kube.CoreV1().ConfigMaps(namespace).Get(ctx, install.Withdrawal, metav1.GetOptions{}); err == nil {
		d.add("Uninstall", "failed", "one was begun, so no declaration is in force; run it again, or delete the ConfigMap %s/%s", namespace, install.Withdrawal)
	}
	for _, resource := range []string{"nodepools", "ipamranges", "scaleintents"} {
		s.diagnoseResource(ctx, resource, &d)
	}
	return d
}

// installFaults holds the reasons of conditions that point at the installation, and how grave each is.
var installFaults = map[string]string{
	"Unreadable": "failed", "UnreadableRecord": "failed", "AnotherAllocator": "failed",
	"WriteRefused": "warning", "ControllerDisabled": "warning", "RangeUnknown": "warning", "UnreadableStatus": "warning",
}

func (s *session) diagnoseResource(ctx context.Context, resource string, d *diagnoses) {
	list, err := s.dynamic.Resource(v1alpha1.SchemeGroupVersion.WithResource(resource)).List(ctx, metav1.ListOptions{})
	if err != nil {
		d.add(resource, "failed", "%v", err)
		return
	}
	d.add(resource, "ok", "%d served", len(list.Items))
	for _, item := range list.Items {
		var object conditioned
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &object); err != nil {
			d.add(resource, "failed", "%v", err)
		}
		for _, c := range object.Status.Conditions {
			// It is normal for another allocator to serve the cluster's own range.
			normal := c.Type == v1alpha1.ConditionAllocating && c.Reason == "ControllerDisabled" && item.GetName() == v1alpha1.DefaultRange
			if result := installFaults[c.Reason]; result != "" && c.Status == metav1.ConditionFalse && !normal {
				d.add(resource, result, "%s: %s", item.GetName(), c.Message)
			}
		}
	}
}
