// Package nodewebhook gives a node its pool's labels, annotations and taints in the request that creates it,
// so that no pod is placed there first. It never refuses a node.
package nodewebhook

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"

	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/noderecord"
)

// Name is the webhook's name in its path, and in --disable-independent-webhooks.
const Name = "node"

// maxReviewBytes is many times what a joining node takes.
const maxReviewBytes = 1 << 20

// Model is the part of the engine that the webhook reads.
type Model interface {
	Read(func(*model.Cluster))
	// Ready is closed once the declarations are loaded.
	Ready() <-chan struct{}
	Current() bool
}

type webhook struct{ model Model }

// New returns the webhook's handler.
func New(m Model) http.Handler { return webhook{m} }

// review is an AdmissionReview of a Node, less the fields that are not read.
type review struct {
	metav1.TypeMeta
	Request struct {
		admissionv1.AdmissionRequest
		Object struct {
			Metadata struct{ Labels, Annotations map[string]string }
			Spec     struct{ Taints []corev1.Taint }
		} `json:"object"`
	} `json:"request"`
}

func (h webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var asked review
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReviewBytes)).Decode(&asked); err != nil {
		http.Error(w, "the body is not an AdmissionReview of a Node: "+err.Error(), http.StatusBadRequest)
		return
	}
	request := &asked.Request
	response := &admissionv1.AdmissionResponse{UID: request.UID, Allowed: true}
	if request.Operation == admissionv1.Create && request.Kind == (metav1.GroupVersionKind{Version: "v1", Kind: "Node"}) {
		sent := noderecord.Marks{Labels: request.Object.Metadata.Labels, Annotations: request.Object.Metadata.Annotations, Taints: request.Object.Spec.Taints}
		own := sent
		// A node that is restored from a backup has a true record. A kubelet has no business sending one.
		if slices.Contains(request.UserInfo.Groups, user.NodesGroup) {
			own.Annotations = maps.Clone(sent.Annotations)
			delete(own.Annotations, noderecord.Key)
		}
		marks, doubt := h.mark(own)
		if doubt != "" {
			response.Warnings = []string{"Headroom gave the node none of its pool's labels and taints: " + doubt}
		}
		if !marks.Equal(sent) {
			response.Patch, response.PatchType = patchFor(marks), new(admissionv1.PatchTypeJSONPatch)
		}
	}
	responsewriters.WriteRawJSON(http.StatusOK, admissionv1.AdmissionReview{TypeMeta: asked.TypeMeta, Response: response}, w)
}

// mark returns what a node is to join with. In doubt, it returns the node's own marks, and says why.
func (h webhook) mark(own noderecord.Marks) (_ noderecord.Marks, doubt string) {
	if !h.current() {
		return own, "it is starting, failing over or behind the cluster"
	}
	record := model.NewNode(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: own.Labels, Annotations: own.Annotations}, Spec: corev1.NodeSpec{Taints: own.Taints}})
	var m model.Member
	var wanted noderecord.Marks
	h.model.Read(func(cluster *model.Cluster) {
		m = cluster.Assign(record)
		wanted = cluster.Wanted(m.Pool)
		if !kube.PoolKnown(cluster, &m) {
			doubt = "an input that decides its pool is unread"
		}
	})
	if doubt = cmp.Or(m.Frozen, doubt); doubt != "" {
		return own, doubt
	}
	marks := m.Record.Apply(own, m.Pool, wanted)
	// The host would refuse the node.
	if err := apivalidation.ValidateAnnotationsSize(marks.Annotations); err != nil {
		return own, err.Error()
	}
	return marks, ""
}

func (h webhook) current() bool {
	select {
	case <-h.model.Ready():
		return h.model.Current()
	default:
		return false
	}
}

// operation is one step of a JSON patch.
type operation[T any] struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value T      `json:"value"`
}

// patchFor returns a JSON patch that sets all of a node's marks. "add" also replaces what is there.
func patchFor(marks noderecord.Marks) []byte {
	patch, _ := json.Marshal([]any{ // It holds only strings and times.
		operation[map[string]string]{"add", "/metadata/labels", marks.Labels},
		operation[map[string]string]{"add", "/metadata/annotations", marks.Annotations},
		operation[[]corev1.Taint]{"add", "/spec/taints", marks.Taints},
	})
	return patch
}
