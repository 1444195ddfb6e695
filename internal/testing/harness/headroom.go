package harness

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
)

// Namespace is where Headroom's account and ConfigMaps are.
const Namespace = "headroom-system"

// An ExternalName Service is the one way to point the aggregator at loopback:
// EndpointSlices refuse such addresses.
const registration = `
apiVersion: v1
kind: Service
metadata: {name: headroom, namespace: headroom-system}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1alpha1.headroom.dev}
spec:
  group: headroom.dev
  version: v1alpha1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: headroom, namespace: headroom-system, port: %d}
  caBundle: %q
`

// IssueToken gives each Headroom that starts from now on a token of its own account.
func (c *Cluster) IssueToken(ctx context.Context) error {
	token, err := c.Kube.CoreV1().ServiceAccounts(Namespace).CreateToken(ctx, "headroom",
		&authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(30 * 24 * 3600))}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	return c.writeKubeconfig(c.path("headroom.kubeconfig"), token.Status.Token)
}

// OwnCertificate holds the flags that have a Headroom serve the certificate that Direct trusts.
var OwnCertificate = []string{"--tls-cert-file=headroom.crt", "--tls-private-key-file=headroom.key"}

// SpawnHeadroom runs Headroom under its ServiceAccount, and does not wait for it.
func (c *Cluster) SpawnHeadroom(args ...string) (*Process, error) {
	return c.SpawnReplica(c.headroomPort, slices.Concat(OwnCertificate, args)...)
}

// SpawnReplica runs a Headroom on any port. Unless args say otherwise, it makes its own certificate.
func (c *Cluster) SpawnReplica(port int, args ...string) (*Process, error) {
	// The last of a repeated flag wins, so args cannot move it off loopback.
	return c.spawn("headroom", c.Headroom, slices.Concat([]string{
		"--kubeconfig=headroom.kubeconfig", "--authentication-kubeconfig=headroom.kubeconfig", "--authorization-kubeconfig=headroom.kubeconfig",
	}, args, []string{"--bind-address=" + loopback, "--secure-port=" + strconv.Itoa(port)})...)
}

// Grant installs the roles of controllers and providers that are off by default.
func (c *Cluster) Grant(ctx context.Context, roles ...string) error {
	args := []string{"apply"}
	for _, role := range roles {
		args = append(args, "-f", "artifacts/rbac/"+role+".yaml")
	}
	_, err := c.Kubectl(ctx, "", args...)
	return err
}

// Port returns the port that the APIService points at.
func (c *Cluster) Port() int { return c.headroomPort }

// Direct returns an administrator's configuration that bypasses the aggregator.
func (c *Cluster) Direct() *rest.Config {
	return &rest.Config{
		Host: "https://" + address(c.headroomPort), BearerToken: c.Config.BearerToken, QPS: -1,
		TLSClientConfig: rest.TLSClientConfig{CAFile: c.path("headroom.crt")},
	}
}

// StartHeadroom runs Headroom, and waits until it answers through the aggregator.
func (c *Cluster) StartHeadroom(ctx context.Context, args ...string) (*Process, error) {
	p, err := c.SpawnHeadroom(args...)
	if err != nil {
		return nil, err
	}
	return p, c.AwaitHeadroom(ctx, p)
}

// AwaitReady waits until the Headroom on Port says that it is ready.
func (c *Cluster) AwaitReady(ctx context.Context, p *Process) error {
	direct := versioned.NewForConfigOrDie(c.Direct()).Discovery().RESTClient()
	return p.await(ctx, func(ctx context.Context) error { return direct.Get().AbsPath("/readyz").Do(ctx).Error() })
}

// AwaitHeadroom waits until Headroom is ready and answers through the aggregator.
func (c *Cluster) AwaitHeadroom(ctx context.Context, p *Process) error {
	if err := c.AwaitReady(ctx, p); err != nil {
		return err
	}
	if !c.registered {
		ca, err := os.ReadFile(c.path("headroom.crt"))
		if err != nil {
			return err
		}
		if err := c.Register(ctx, ca); err != nil {
			return err
		}
	}
	return c.AwaitServed(ctx, p)
}

// Register points the aggregator at Port. With no bundle, it is for Headroom to supply one.
func (c *Cluster) Register(ctx context.Context, caBundle []byte) error {
	c.registered = true
	_, err := c.Kubectl(ctx, fmt.Sprintf(registration, c.headroomPort, base64.StdEncoding.EncodeToString(caBundle)), "apply", "-f", "-")
	return err
}

// AwaitServed waits until Headroom answers through the aggregator, and gives up if p exits.
func (c *Cluster) AwaitServed(ctx context.Context, p *Process) error {
	return p.await(ctx, func(ctx context.Context) error {
		err := c.served(ctx)
		if err != nil {
			// The aggregator backs off after an outage; a change to the APIService makes it look again.
			touch := fmt.Sprintf(`{"metadata":{"annotations":{"touched":%q}}}`, rand.Text())
			err = errors.Join(err, c.Kube.Discovery().RESTClient().Patch(types.MergePatchType).
				AbsPath("/apis/apiregistration.k8s.io/v1/apiservices/v1alpha1.headroom.dev").Body([]byte(touch)).Do(ctx).Error())
		}
		return err
	})
}

func (c *Cluster) served(ctx context.Context) error {
	if _, err := c.Client.HeadroomV1alpha1().IPAMRanges().List(ctx, metav1.ListOptions{}); err != nil {
		return err
	}
	_, lists, err := discovery.ServerGroupsAndResourcesWithContext(ctx, c.Kube.Discovery())
	if !slices.ContainsFunc(lists, func(l *metav1.APIResourceList) bool {
		return l.GroupVersion == v1alpha1.SchemeGroupVersion.String() && len(l.APIResources) > 0
	}) {
		return errors.Join(errors.New("the host's discovery does not list headroom.dev"), err)
	}
	return nil
}
