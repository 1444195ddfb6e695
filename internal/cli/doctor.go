package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/release/install"
)

// checkResult is how a check came out. Only checkFailed changes the exit code.
type checkResult string

const (
	checkOK      checkResult = "ok"
	checkWarning checkResult = "warning"
	checkFailed  checkResult = "failed"
)

// leaseAbandoned is the age past which no replica can be renewing the Lease.
const leaseAbandoned = time.Minute

// diagnosis is the result of one check.
type diagnosis struct {
	Check   string      `json:"check"`
	Result  checkResult `json:"result"`
	Message string      `json:"message"`
}

type diagnoses []diagnosis

func (d *diagnoses) add(check string, result checkResult, format string, args ...any) {
	*d = append(*d, diagnosis{check, result, fmt.Sprintf(format, args...)})
}

// conditioned holds the fields that are read of the APIService.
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
	var accuracy bool
	command := &cobra.Command{
		Use: "doctor", Short: "Check the installation, or Headroom's answers; the exit code is 1 if something is broken", Args: cobra.NoArgs,
		Example: "  kubectl headroom doctor\n  kubectl headroom doctor --accuracy",
		RunE: func(command *cobra.Command, args []string) error {
			if accuracy {
				return s.checkAccuracy(command, args)
			}
			return s.connected(s.checkInstallation)(command, args)
		},
	}
	command.Flags().BoolVar(&accuracy, "accuracy", false,
		"Compare Headroom's view with what the scheduler did: bound pods that it would refuse, and pending pods that it would place. It needs no server.")
	return command
}

func (s *session) checkInstallation(command *cobra.Command, _ []string) error {
	found := s.diagnose(command.Context())
	err := emit(s, found, func() {
		rows := [][]string{{"CHECK", "RESULT", "DETAIL"}}
		for _, d := range found {
			rows = append(rows, []string{d.Check, string(d.Result), d.Message})
		}
		s.table(rows)
	})
	if slices.ContainsFunc(found, func(d diagnosis) bool { return d.Result == checkFailed }) {
		return errors.Join(err, exitCode(1))
	}
	return err
}

func (s *session) diagnose(ctx context.Context) (d diagnoses) {
	service, err := s.apiService(ctx)
	namespace := service.Spec.Service.Namespace
	available := ptr.Deref(meta.FindStatusCondition(service.Status.Conditions, "Available"), metav1.Condition{})
	switch {
	case apierrors.IsNotFound(err):
		d.add("APIService", checkFailed, `%s does not exist; install Headroom with "kubectl apply -k artifacts/deploy"`, install.APIServiceName)
		return d
	case err != nil:
		d.add("APIService", checkFailed, "%v", err)
	case available.Status != metav1.ConditionTrue:
		d.add("APIService", checkFailed, "it is not available, so no namespace can finish deleting; see the pods in %s, or delete it. %s",
			namespace, available.Message)
	default:
		d.add("APIService", checkOK, "%s is available", install.APIServiceName)
	}
	s.diagnoseReplicas(ctx, namespace, available, &d)
	s.diagnoseLeader(ctx, namespace, &d)
	if _, err := s.kube.CoreV1().ConfigMaps(namespace).Get(ctx, install.Withdrawal, metav1.GetOptions{}); err == nil {
		d.add("Uninstall", checkFailed, "one was begun, so no declaration is in force; run it again, or delete the ConfigMap %s/%s", namespace, install.Withdrawal)
	}
	s.diagnoseObjects(ctx, &d)
	s.diagnoseSets(ctx, &d)
	return d
}

func (s *session) diagnoseReplicas(ctx context.Context, namespace string, available metav1.Condition, d *diagnoses) {
	seen := installSigns{available: available}
	deployment, err := s.kube.AppsV1().Deployments(namespace).Get(ctx, install.Name, metav1.GetOptions{})
	switch {
	case err != nil:
		d.add("Replicas", checkWarning, "%v", err)
	case deployment.Status.ReadyReplicas < 2:
		d.add("Replicas", checkWarning, "%d ready; with fewer than 2, a restart holds up namespace deletion", deployment.Status.ReadyReplicas)
	default:
		d.add("Replicas", checkOK, "%d ready", deployment.Status.ReadyReplicas)
	}
	if err == nil {
		seen.deployment = *deployment
	}
	for _, err := range seen.gather(ctx, s.kube, namespace) {
		d.add("Replicas", checkWarning, "some causes were not looked for: %v", err)
	}

	// While Headroom answers, what holds up a replica or a rollout has broken nothing yet.
	result := checkFailed
	if available.Status == metav1.ConditionTrue {
		result = checkWarning
	}
	for _, cause := range seen.causes() {
		d.add(cause.check, result, "%s", cause.message)
	}
}

func (s *session) diagnoseLeader(ctx context.Context, namespace string, d *diagnoses) {
	lease, err := s.kube.CoordinationV1().Leases(namespace).Get(ctx, install.Name, metav1.GetOptions{})
	switch {
	case err != nil:
		d.add("Leader", checkWarning, "%v", err)
	case ptr.Deref(lease.Spec.HolderIdentity, "") == "" || lease.Spec.RenewTime == nil || (clock.RealClock{}).Since(lease.Spec.RenewTime.Time) > leaseAbandoned:
		d.add("Leader", checkFailed, "no replica is renewing the Lease; see the logs of the pods in %s", namespace)
	default:
		d.add("Leader", checkOK, "%s", *lease.Spec.HolderIdentity)
	}
}
