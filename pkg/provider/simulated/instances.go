package simulated

import (
	"cmp"
	"context"
	"hash/crc32"
	"net/netip"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/headroom-dev/headroom/internal/model/platform"
)

// An instance is kept in annotations of its Node.
const (
	// instanceDomain starts the keys of what only the cloud knows of a node that joins uninitialized: its ID, and the last part of each of defaultLabels.
	instanceDomain = "simulated.headroom.dev/"
	idKey          = instanceDomain + "id"
	// stateKey is for users to set. Without it the instance runs.
	stateKey            = instanceDomain + "state"
	stopped, terminated = "stopped", "terminated"
)

// defaultLabels holds the labels that come from the cloud, as they are where a pool's template does not say.
var defaultLabels = map[string]string{
	corev1.LabelTopologyRegion: "simulated", corev1.LabelTopologyZone: "simulated-a", corev1.LabelInstanceTypeStable: "simulated",
}

// uninitialize makes a node what its kubelet alone would register.
func uninitialize(node *corev1.Node) {
	node.Annotations[idKey], node.Spec.ProviderID = node.Spec.ProviderID, ""
	for label := range defaultLabels {
		node.Annotations[instanceDomain+path.Base(label)] = node.Labels[label]
		delete(node.Labels, label)
	}
	node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: platform.UninitializedTaint, Value: "true", Effect: corev1.TaintEffectNoSchedule})
}

func instanceID(node *corev1.Node) string {
	return cmp.Or(node.Spec.ProviderID, node.Annotations[idKey])
}

// instances implements cloudprovider.InstancesV2.
type instances struct{ nodes corev1client.NodeInterface }

func (i instances) state(ctx context.Context, node *corev1.Node) (string, error) {
	if !strings.HasPrefix(instanceID(node), scheme) {
		return "", cloudprovider.InstanceNotFound
	}
	live, err := i.nodes.Get(ctx, path.Base(instanceID(node)), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return terminated, nil
	} else if err != nil {
		return "", err
	}
	return live.Annotations[stateKey], nil
}

func (i instances) InstanceExists(ctx context.Context, node *corev1.Node) (bool, error) {
	state, err := i.state(ctx, node)
	return state != terminated, err
}

func (i instances) InstanceShutdown(ctx context.Context, node *corev1.Node) (bool, error) {
	state, err := i.state(ctx, node)
	return state == stopped, err
}

func (instances) InstanceMetadata(_ context.Context, node *corev1.Node) (*cloudprovider.InstanceMetadata, error) {
	id := instanceID(node)
	if !strings.HasPrefix(id, scheme) || node.Annotations[stateKey] == terminated {
		return nil, cloudprovider.InstanceNotFound
	}
	fact := func(label string) string {
		return cmp.Or(node.Annotations[instanceDomain+path.Base(label)], node.Labels[label], defaultLabels[label])
	}
	// The address is in 100.64.0.0/10, and nothing answers there.
	sum := crc32.ChecksumIEEE([]byte(id))
	address := netip.AddrFrom4([4]byte{100, 64 | byte(sum>>16)&63, byte(sum >> 8), byte(sum)})
	return &cloudprovider.InstanceMetadata{
		ProviderID: id, InstanceType: fact(corev1.LabelInstanceTypeStable), Zone: fact(corev1.LabelTopologyZone), Region: fact(corev1.LabelTopologyRegion),
		NodeAddresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address.String()}},
	}, nil
}
