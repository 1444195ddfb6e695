package cloud

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/headroom-dev/headroom/internal/model/platform"
)

// InstanceExists asks about a node's instance by whichever interface the cloud has.
func (g *Guarded) InstanceExists(ctx context.Context, node *corev1.Node) (bool, error) {
	if v2, offered := g.InstancesV2(); offered {
		return v2.InstanceExists(ctx, node)
	}
	return instances{g, g.session.cloud.instances}.InstanceExistsByProviderID(ctx, node.Spec.ProviderID)
}

// InstanceShutdown asks about a node's instance by whichever interface the cloud has. One that cannot tell says no.
func (g *Guarded) InstanceShutdown(ctx context.Context, node *corev1.Node) (stopped bool, err error) {
	if v2, offered := g.InstancesV2(); offered {
		stopped, err = v2.InstanceShutdown(ctx, node)
	} else {
		stopped, err = instances{g, g.session.cloud.instances}.InstanceShutdownByProviderID(ctx, node.Spec.ProviderID)
	}
	if errors.Is(err, cloudprovider.NotImplemented) {
		return false, nil
	}
	return stopped, err
}

func aboutNode(method, node string) call {
	return call{method: method, subject: "node " + node, node: node}
}

func (g *Guarded) aboutInstance(method, providerID string) call {
	return call{method: method, subject: "instance " + providerID, incidental: !g.Owns(providerID)}
}

type instancesV2 struct {
	guard *Guarded
	cloud cloudprovider.InstancesV2
}

func (i instancesV2) InstanceExists(ctx context.Context, node *corev1.Node) (bool, error) {
	return ask(ctx, i.guard, aboutNode("InstanceExists", node.Name), func(ctx context.Context) (bool, error) { return i.cloud.InstanceExists(ctx, node) })
}

func (i instancesV2) InstanceShutdown(ctx context.Context, node *corev1.Node) (bool, error) {
	return ask(ctx, i.guard, aboutNode("InstanceShutdown", node.Name), func(ctx context.Context) (bool, error) { return i.cloud.InstanceShutdown(ctx, node) })
}

// errNoInstance stands in for cloudprovider.InstanceNotFound where that is no good answer.
var errNoInstance = errors.New("the cloud has no such instance; check its region and credentials, or delete the Node")

func (i instancesV2) InstanceMetadata(ctx context.Context, node *corev1.Node) (*cloudprovider.InstanceMetadata, error) {
	waiting := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == platform.UninitializedTaint })
	c := aboutNode("InstanceMetadata", node.Name)
	c.incidental = !waiting && !i.guard.Owns(node.Spec.ProviderID)
	return ask(ctx, i.guard, c, func(ctx context.Context) (*cloudprovider.InstanceMetadata, error) {
		switch metadata, err := i.cloud.InstanceMetadata(ctx, node); {
		case waiting && errors.Is(err, cloudprovider.InstanceNotFound):
			return nil, errNoInstance
		case !waiting && metadata == nil && err == nil:
			// Upstream takes nil for "leave it" where it initializes a node, but panics on it where it refreshes addresses.
			return &cloudprovider.InstanceMetadata{}, nil
		default:
			return metadata, err
		}
	})
}

type instances struct {
	guard *Guarded
	cloud cloudprovider.Instances
}

// byName makes a call of the older interfaces that takes a node's name.
func byName[Answer any](ctx context.Context, g *Guarded, method string, name types.NodeName, do func(context.Context, types.NodeName) (Answer, error)) (Answer, error) {
	return ask(ctx, g, aboutNode(method, string(name)), func(ctx context.Context) (Answer, error) { return do(ctx, name) })
}

// byID makes a call of the older interfaces that takes a providerID.
func byID[Answer any](ctx context.Context, g *Guarded, method, id string, do func(context.Context, string) (Answer, error)) (Answer, error) {
	return ask(ctx, g, g.aboutInstance(method, id), func(ctx context.Context) (Answer, error) { return do(ctx, id) })
}

func (i instances) NodeAddresses(ctx context.Context, name types.NodeName) ([]corev1.NodeAddress, error) {
	return byName(ctx, i.guard, "NodeAddresses", name, i.cloud.NodeAddresses)
}

func (i instances) NodeAddressesByProviderID(ctx context.Context, id string) ([]corev1.NodeAddress, error) {
	return byID(ctx, i.guard, "NodeAddressesByProviderID", id, i.cloud.NodeAddressesByProviderID)
}

func (i instances) InstanceID(ctx context.Context, name types.NodeName) (string, error) {
	return byName(ctx, i.guard, "InstanceID", name, i.cloud.InstanceID)
}

func (i instances) InstanceType(ctx context.Context, name types.NodeName) (string, error) {
	return byName(ctx, i.guard, "InstanceType", name, i.cloud.InstanceType)
}

func (i instances) InstanceTypeByProviderID(ctx context.Context, id string) (string, error) {
	return byID(ctx, i.guard, "InstanceTypeByProviderID", id, i.cloud.InstanceTypeByProviderID)
}

func (i instances) InstanceExistsByProviderID(ctx context.Context, id string) (bool, error) {
	return byID(ctx, i.guard, "InstanceExistsByProviderID", id, i.cloud.InstanceExistsByProviderID)
}

func (i instances) InstanceShutdownByProviderID(ctx context.Context, id string) (bool, error) {
	return byID(ctx, i.guard, "InstanceShutdownByProviderID", id, i.cloud.InstanceShutdownByProviderID)
}

// No controller calls the next two, which were the kubelet's.

func (instances) AddSSHKeyToAllInstances(context.Context, string, []byte) error {
	return cloudprovider.NotImplemented
}

func (instances) CurrentNodeName(context.Context, string) (types.NodeName, error) {
	return "", cloudprovider.NotImplemented
}

type zones struct {
	guard *Guarded
	cloud cloudprovider.Zones
}

func (z zones) GetZone(ctx context.Context) (cloudprovider.Zone, error) {
	return ask(ctx, z.guard, call{method: "GetZone"}, z.cloud.GetZone)
}

func (z zones) GetZoneByProviderID(ctx context.Context, id string) (cloudprovider.Zone, error) {
	return byID(ctx, z.guard, "GetZoneByProviderID", id, z.cloud.GetZoneByProviderID)
}

func (z zones) GetZoneByNodeName(ctx context.Context, name types.NodeName) (cloudprovider.Zone, error) {
	return byName(ctx, z.guard, "GetZoneByNodeName", name, z.cloud.GetZoneByNodeName)
}
