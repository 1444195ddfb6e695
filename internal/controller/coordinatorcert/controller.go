// Package coordinatorcert keeps an authority, a serving pair and a kubeconfig in each namespace that has an annotated Service.
package coordinatorcert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/controller/watched"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/controller"
)

const (
	// formatKey annotates each Secret. One without it is another's.
	formatKey = "headroom.dev/coordinator-certs-format"
	format    = "1"

	shortestLifetime = 10 * time.Second
	// mostServices keeps a namespace's certificate within what TLS clients accept.
	mostServices = 100
	reasonFailed = "CertificatesNotKept"
)

// derived are the Secrets that can be made again from the authority. Only they are ever deleted.
var derived = []string{servingName, kubeconfigName}

type settings struct {
	lifetime time.Duration
	domain   string
}

func (s settings) validate() error {
	if s.lifetime < shortestLifetime || s.lifetime > year {
		return fmt.Errorf("--coordinator-cert-lifetime is %s: it must be from %s to %.0fh", s.lifetime, shortestLifetime, year.Hours())
	}
	if reasons := content.IsDNS1123Subdomain(s.domain); len(reasons) > 0 {
		return fmt.Errorf("--coordinator-cert-cluster-domain: %q is not valid: %s", s.domain, strings.Join(reasons, "; "))
	}
	return nil
}

// Definition describes the controller.
func Definition() controller.Definition {
	s := &settings{lifetime: year, domain: "cluster.local"}
	return builtin.Define(controller.Definition{
		Aliases: []string{"yurtcoordinatorcert"}, OffByDefault: true,
		AddFlags: func(fs *pflag.FlagSet) {
			fs.DurationVar(&s.lifetime, "coordinator-cert-lifetime", s.lifetime, "How long the certificates of "+model.CoordinatorCertController+" last. They are renewed after two thirds of that.")
			fs.StringVar(&s.domain, "coordinator-cert-cluster-domain", s.domain, "The cluster's DNS domain, for the names in those certificates.")
		},
		Rules: []rbacv1.PolicyRule{
			watched.Rule("", "services", watched.WatchAnd()), watched.Rule("", "secrets", []string{"create"}),
			watched.Rule("", "secrets", watched.WatchAnd("get", "update"), authorityName),
			watched.Rule("", "secrets", watched.WatchAnd("get", "update", "delete"), derived...), controller.EventsRule(),
		},
	}, func(_ context.Context, shared controller.Context, e *engine.Engine) (controller.Controller, error) {
		k := &keeper{shared.Kube.CoreV1(), clock.RealClock{}, *s}
		return &watched.Controller{Name: model.CoordinatorCertController, Shared: shared, Engine: e, SetUp: k.setUp, Undo: k.undo}, s.validate()
	})
}

type keeper struct {
	core  corev1client.CoreV1Interface
	clock clock.PassiveClock
	settings
}

// refusal is a fault that only a user can repair, so it is not tried again until something changes.
type refusal struct{ error }

func ours(secret *corev1.Secret) bool { return secret.Annotations[formatKey] == format }

func (k *keeper) setUp(_ context.Context, loop *watched.Loop) watched.Sync {
	annotated := watched.Watch(loop, watched.All(k.core.Services("")), newService, loop.Add)
	for _, name := range append([]string{authorityName}, derived...) {
		watched.Watch(loop, watched.Named(k.core.Secrets(""), name), func(s *corev1.Secret) (string, string) { return s.Namespace, s.ResourceVersion }, loop.Add)
	}
	return func(ctx context.Context, namespace string) error {
		services := annotated.Under(namespace)
		if len(services) == 0 {
			_, err := k.drop(ctx, namespace)
			return err
		}
		// A mistyped annotation gets nothing, and has nothing deleted.
		if services = accepted(services, func(s service, fault string) { loop.Warn(&s.ref, reasonFailed, fault) }); len(services) == 0 {
			return nil
		}
		loop.AddAfter(namespace, min(k.lifetime/10, time.Hour))
		err := k.keep(ctx, namespace, services)
		if err == nil || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			return nil
		}
		if !apierrors.IsConflict(err) && ctx.Err() == nil {
			for _, s := range services {
				loop.Warn(&s.ref, reasonFailed, err.Error())
			}
		}
		if errors.As(err, &refusal{}) {
			return nil
		}
		return err
	}
}

// accepted returns the Services that get a place in the certificate, oldest first.
func accepted(services []service, warn func(service, string)) (served []service) {
	for _, s := range slices.SortedStableFunc(slices.Values(services), func(a, b service) int { return a.created.Compare(b.created.Time) }) {
		switch {
		case s.request != "true":
			warn(s, fmt.Sprintf(`The annotation %s is %q: write "true" or "false"`, requestKey, s.request))
		case len(served) == mostServices:
			warn(s, fmt.Sprintf("%d older Services here have the annotation %s, which is the limit: use another namespace", mostServices, requestKey))
		default:
			served = append(served, s)
		}
	}
	return served
}

// keep reads the Secrets afresh, and writes none unless all are its own. The authority is stored before anything that it signed.
func (k *keeper) keep(ctx context.Context, namespace string, services []service) error {
	client, secrets := k.core.Secrets(namespace), map[string]*corev1.Secret{}
	for name, kind := range map[string]corev1.SecretType{authorityName: corev1.SecretTypeOpaque, servingName: corev1.SecretTypeTLS, kubeconfigName: corev1.SecretTypeOpaque} {
		secret, err := client.Get(ctx, name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			secret = &corev1.Secret{Type: kind, ObjectMeta: metav1.ObjectMeta{
				Name: name, Labels: map[string]string{watched.MakerLabel: watched.Maker}, Annotations: map[string]string{formatKey: format},
			}}
		case err != nil:
			return err
		case !ours(secret) || secret.Type != kind:
			return refusal{fmt.Errorf("the Secret %s is not Headroom's, or is of a later release, so nothing is written: delete it, or use another namespace", name)}
		}
		secrets[name] = secret
	}

	issuer, err := newIssuer(secrets[authorityName].Data, k.clock.Now(), k.settings)
	if err != nil {
		return refusal{fmt.Errorf("the Secret %s: %w", authorityName, err)}
	}
	serving, servingErr := issuer.serving(secrets[servingName].Data, services)
	kubeconfig, kubeconfigErr := issuer.kubeconfig(secrets[kubeconfigName].Data, services)
	if err := errors.Join(servingErr, kubeconfigErr); err != nil {
		return err
	}
	if err := store(ctx, client, secrets[authorityName], issuer.authorities.Data()); err != nil {
		return err
	}
	return errors.Join(store(ctx, client, secrets[servingName], serving), store(ctx, client, secrets[kubeconfigName], kubeconfig))
}

func store(ctx context.Context, client corev1client.SecretInterface, secret *corev1.Secret, data secretData) (err error) {
	if maps.EqualFunc(secret.Data, data, bytes.Equal) {
		return nil
	}
	if secret.Data = data; secret.ResourceVersion == "" {
		_, err = client.Create(ctx, secret, metav1.CreateOptions{FieldManager: model.FieldManager})
	} else {
		_, err = client.Update(ctx, secret, metav1.UpdateOptions{FieldManager: model.FieldManager})
	}
	return err
}

func (k *keeper) undo(ctx context.Context) ([]string, error) { return k.drop(ctx, metav1.NamespaceAll) }

// drop deletes the derived Secrets, and names them.
func (k *keeper) drop(ctx context.Context, namespace string) (found []string, _ error) {
	var faults []error
	for _, name := range derived {
		list, err := k.core.Secrets(namespace).List(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: name}))
		if err != nil {
			return found, err
		}
		for _, secret := range list.Items {
			if ours(&secret) && secret.DeletionTimestamp == nil {
				found = append(found, "secrets/"+secret.Namespace+"/"+name)
				faults = append(faults, kube.IgnoreNotFound(k.core.Secrets(secret.Namespace).Delete(ctx, name, watched.Unchanged(&secret))))
			}
		}
	}
	return found, errors.Join(faults...)
}
