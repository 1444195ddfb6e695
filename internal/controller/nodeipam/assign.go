package nodeipam

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/cidr"
)

// patchTimeout frees a worker. It does not stop a patch that is held up on its way from landing later.
const patchTimeout = 5 * time.Second

// markPath is builtin.AllocatorLabel as a JSON pointer.
var markPath = "/metadata/labels/" + strings.ReplaceAll(builtin.AllocatorLabel, "/", "~1")

// operation is one step of a JSON patch. To the host, a test for null passes where there is no value.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// assignment returns the patch that gives a node its blocks. It fails on a new node of the same name, and on one
// that another leader has marked since. A resourceVersion would do that too, but any write to a new node would fail it.
func assignment(node *model.Node, blocks []string) ([]byte, error) {
	steps := []operation{{"test", "/metadata/uid", node.UID}}
	switch mark, marked := node.Labels[builtin.AllocatorLabel]; {
	case marked:
		steps = append(steps, operation{"test", markPath, mark}, operation{"remove", markPath, nil})
	case len(node.Labels) > 0:
		steps = append(steps, operation{"test", markPath, nil})
	default:
		steps = append(steps, operation{"test", "/metadata/labels", nil})
	}
	return json.Marshal(append(steps, operation{"add", "/spec/podCIDR", blocks[0]}, operation{"add", "/spec/podCIDRs", blocks}))
}

// patch returns a request that is sent once. After a retry, a refusal would not show that nothing had landed.
func (a *allocator) patch(node string, kind types.PatchType, body []byte) *rest.Request {
	return a.Kube.CoreV1().RESTClient().Patch(kind).Resource("nodes").Name(node).
		Param("fieldManager", model.FieldManager).MaxRetries(0).Timeout(patchTimeout).Body(body)
}

// assign sends a node the blocks that it has a claim to.
func (a *allocator) assign(ctx context.Context, m *model.Member, c *claim) error {
	blocks := cidr.Strings(c.blocks)
	body, err := assignment(m.Node, blocks)
	if err != nil {
		return err
	}
	err = a.patch(m.Name, types.JSONPatchType, body).Do(ctx).Error()
	refused := apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsBadRequest(err)
	c.sent, c.taken = c.sent || !refused, err == nil
	if c.taken {
		klog.FromContext(ctx).V(2).Info("Set the pod ranges", "node", m.Name, "podCIDRs", blocks)
		return nil
	}

	// The patch may have worked all the same, or someone may have been quicker.
	live, readErr := a.Kube.CoreV1().Nodes().Get(ctx, m.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(readErr) || readErr == nil && (live.UID != m.UID || len(live.Spec.PodCIDRs) > 0 || relabelled(m.Node, live)) {
		return nil // The model will show it, and that brings the node back.
	}
	a.Events.Eventf(kube.NodeRef(m.Node), corev1.EventTypeNormal, "CIDRAssignmentFailed", "Cannot set the pod ranges %v: %v", blocks, err)
	if !c.sent {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.ledger.drop(m.Name)
		a.requeueWaiting()
	}
	return err
}

// relabelled reports whether a node has just got its first labels, which fails the assignment's test for none.
func relabelled(known *model.Node, live *corev1.Node) bool {
	return len(known.Labels) == 0 && len(live.Labels) > 0
}
