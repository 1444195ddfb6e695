package nodewebhook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/noderecord"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

type fakeModel struct {
	*model.Cluster
	ready  chan struct{}
	behind bool
}

func (f *fakeModel) Read(read func(*model.Cluster)) { read(f.Cluster) }
func (f *fakeModel) Ready() <-chan struct{}         { return f.ready }
func (f *fakeModel) Current() bool                  { return !f.behind }

type declared = model.Stored[model.Declaration[v1alpha1.NodePool]]

var edge = types.NamespacedName{Name: "edge"}

func newFakeModel() *fakeModel {
	f := &fakeModel{Cluster: model.NewCluster(model.Settings{}), ready: make(chan struct{})}
	close(f.ready)
	f.SetDeclaredPool(edge, declared{Value: &model.Declaration[v1alpha1.NodePool]{Object: v1alpha1.NodePool{
		ObjectMeta: metav1.ObjectMeta{Name: edge.Name}, Spec: v1alpha1.NodePoolSpec{Labels: fixture.Pairs("tier=far")},
	}}})
	return f
}

func post(t *testing.T, m Model, body []byte) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	New(m).ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", bytes.NewReader(body)))
	return recorder
}

func TestItMarksOrStandsAside(t *testing.T) {
	const restored = `{"format":1,"pool":"edge","labels":{"tier":{"value":"far","was":"old"}}}`
	recorded := func(text string) func(*corev1.Node) {
		return func(n *corev1.Node) { n.Labels["tier"], n.Annotations[noderecord.Key] = "far", text }
	}
	for name, c := range map[string]struct {
		model          func(*fakeModel)
		node           func(*corev1.Node)
		group          string
		patch, warning string
	}{
		"a member":             {patch: `"tier":"far"`},
		"in no pool":           {node: func(n *corev1.Node) { n.Labels = nil }},
		"during an uninstall":  {model: func(f *fakeModel) { f.SetWithdrawal(nil, &model.Withdrawal{}) }},
		"restored":             {node: recorded(restored)},
		"a kubelet's record":   {node: recorded(restored), group: "system:nodes", patch: `\"was\":\"far\"`},
		"that, while behind":   {node: recorded(restored), group: "system:nodes", model: func(f *fakeModel) { f.behind = true }, patch: `annotations","value":{}`, warning: "behind"},
		"a damaged record":     {node: recorded("{"), warning: "cannot be read"},
		"starting":             {model: func(f *fakeModel) { f.ready = nil }, warning: "starting"},
		"an unreadable pool":   {model: func(f *fakeModel) { f.SetDeclaredPool(edge, declared{Fault: "it is damaged"}) }, warning: "it is damaged"},
		"nodes unread":         {model: func(f *fakeModel) { f.SetUnread(model.InputNodes, model.Gap{Why: "forbidden"}) }, warning: "unread"},
		"no room for a record": {node: func(n *corev1.Node) { n.Annotations["a"] = strings.Repeat("x", 256<<10-1) }, warning: "annotations size"},
	} {
		m, node := newFakeModel(), fixture.Node("n", "apps.openyurt.io/nodepool=edge")
		if c.model != nil {
			c.model(m)
		}
		if c.node != nil {
			c.node(node)
		}
		request := &admissionv1.AdmissionRequest{UID: "7", Operation: admissionv1.Create, Kind: metav1.GroupVersionKind{Version: "v1", Kind: "Node"}, Object: runtime.RawExtension{Object: node}}
		request.UserInfo.Groups = []string{c.group}
		body, err := json.Marshal(admissionv1.AdmissionReview{Request: request})
		var answer admissionv1.AdmissionReview
		if err == nil {
			err = json.Unmarshal(post(t, m, body).Body.Bytes(), &answer)
		}
		if err != nil {
			t.Fatal(name, err)
		}
		holds := func(text, part string) bool { return strings.Contains(text, part) && (text == "") == (part == "") }
		if r := answer.Response; !r.Allowed || r.UID != "7" || !holds(string(r.Patch), c.patch) || !holds(strings.Join(r.Warnings, ""), c.warning) {
			t.Errorf("%s: allowed is %v, with the patch %.500s and the warnings %q", name, r.Allowed, r.Patch, r.Warnings)
		}
	}
}

func TestBadBodiesAreRefused(t *testing.T) {
	for _, body := range []string{"", "[]", `{"request":{"object":{"spec":{"taints":7}}}}`, fmt.Sprintf(`{"kind":%q}`, strings.Repeat("x", maxReviewBytes))} {
		if code := post(t, newFakeModel(), []byte(body)).Code; code != http.StatusBadRequest {
			t.Errorf("%.50q got %d", body, code)
		}
	}
}
