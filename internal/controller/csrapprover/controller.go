// Package csrapprover is csr-approver-controller. It approves kubelets' serving certificates and edge agents'
// client certificates. It denies nothing: what it does not approve stays pending, for someone else to decide.
package csrapprover

import (
	"context"
	"errors"
	"slices"
	"sync"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/storage/queue"
	"github.com/headroom-dev/headroom/pkg/controller"
)

const (
	workers = 4
	// reasonBytes bounds an event, which repeats what the requester wrote.
	reasonBytes = 500
)

var signers = []string{certificatesv1.KubeAPIServerClientSignerName, certificatesv1.KubeletServingSignerName}

// Definition describes the controller.
func Definition() controller.Definition {
	given, group := &flags{}, []string{certificatesv1.GroupName}
	return builtin.Define(controller.Definition{
		Aliases: []string{"csrapprover"}, OffByDefault: true, AddFlags: given.addTo,
		Rules: []rbacv1.PolicyRule{
			{APIGroups: group, Resources: []string{"certificatesigningrequests"}, Verbs: []string{"list", "watch"}},
			{APIGroups: group, Resources: []string{"certificatesigningrequests/approval"}, Verbs: []string{"update"}},
			{APIGroups: group, Resources: []string{"signers"}, ResourceNames: signers, Verbs: []string{"approve"}},
			controller.EventsRule(),
		},
	}, func(_ context.Context, shared controller.Context, e *engine.Engine) (controller.Controller, error) {
		p, err := given.parse()
		return &approver{shared, e, p}, err
	})
}

type approver struct {
	controller.Context
	engine *engine.Engine
	policy policy
}

// Run implements controller.Controller.
func (a *approver) Run(ctx context.Context) error {
	names := queue.New[string](model.CSRApproverController)
	defer names.ShutDown()
	seen, err := newCaches(a.Kube, names.Add)
	if err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { seen.nodes.RunWithContext(ctx) })
	running.Go(func() { seen.requests.RunWithContext(ctx) })
	if cache.WaitFor(ctx, "", seen.nodes.HasSyncedChecker(), seen.requests.HasSyncedChecker()) {
		names.Run(ctx, workers, func(ctx context.Context, name string) error { return a.sync(ctx, seen, name) })
	}
	return nil
}

func (a *approver) sync(ctx context.Context, seen *caches, name string) error {
	csr := seen.pending(name)
	if csr == nil {
		return nil
	}
	known, unread := cluster{claimants: seen.claimants}, false
	a.engine.Read(func(c *model.Cluster) {
		known.services, unread = c.Network.ServiceCIDRs(), c.Unread().Lacks("", model.InputServiceCIDRs)
		for _, source := range c.Network.Sources() {
			known.services = slices.Concat(known.services, source.Services)
		}
	})
	if !a.Term.Current() || unread && csr.Spec.SignerName == certificatesv1.KubeletServingSignerName {
		return errors.New("the request stays pending while Headroom is behind the cluster, or cannot read ServiceCIDRs")
	}
	what, refusal := a.policy.judge(&csr.Spec, known)
	if refusal != nil {
		a.Events.Event(csr, corev1.EventTypeWarning, "NotApproved", "Left pending: "+limits.Shorten(refusal.Error(), reasonBytes))
		return nil
	}
	// Its resourceVersion makes this fail if someone has decided meanwhile.
	approved := csr.DeepCopy()
	approved.Status.Conditions = append(approved.Status.Conditions, certificatesv1.CertificateSigningRequestCondition{
		Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue, Reason: "AutoApproved", Message: "Headroom approved " + what + ".",
	})
	_, err := a.Kube.CertificatesV1().CertificateSigningRequests().UpdateApproval(ctx, name, approved, metav1.UpdateOptions{FieldManager: model.FieldManager})
	return kube.IgnoreNotFound(err)
}
