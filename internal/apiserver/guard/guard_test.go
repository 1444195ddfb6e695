package guard

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/headroom-dev/headroom/internal/apiserver/scheme"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/storage/meter"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func newRequest(method, verb, resource, body string, caller *user.DefaultInfo) *http.Request {
	r := httptest.NewRequest(method, "/", strings.NewReader(body))
	ctx := request.WithRequestInfo(r.Context(), &request.RequestInfo{IsResourceRequest: true, Verb: verb, Resource: resource})
	return r.WithContext(request.WithUser(ctx, caller))
}

// holder serves requests that take some memory, and stay open until they are released.
type holder struct {
	handler http.Handler
	release chan struct{}
}

func newHolder() *holder {
	h := &holder{release: make(chan struct{})}
	h.handler = LimitCallers(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		bytes, _ := strconv.Atoi(r.Header.Get("Bytes"))
		if err := meter.Charge(r.Context(), bytes); err != nil {
			refuse(w, r, err)
			return
		}
		<-h.release
	}))
	return h
}

// open returns the refusal of a request, or "" if it is being served.
func (h *holder) open(verb string, bytes int, name string, groups ...string) string {
	r, w := newRequest(http.MethodGet, verb, "scaleintents", "", &user.DefaultInfo{Name: name, Groups: groups}), httptest.NewRecorder()
	r.Header.Set("Bytes", strconv.Itoa(bytes))
	go h.handler.ServeHTTP(w, r)
	synctest.Wait()
	return w.Body.String()
}

func TestCallersAreCountedApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const accounts = "system:serviceaccount:"
		h := newHolder()
		for i := range limits.CallerRequests.Max + 1 {
			if refusal := h.open("list", 0, fmt.Sprint(accounts, "shop:robot-", i)); strings.Contains(refusal, limits.CallerRequests.Of) != (i == limits.CallerRequests.Max) {
				t.Fatalf("request %d got %q", i, refusal)
			}
			if refusal := h.open("list", 1<<30, "root", user.SystemPrivilegedGroup) + h.open("list", 1<<30, accounts+"kube-system:namespace-controller") +
				h.open("list", 1<<30, user.KubeControllerManager); refusal != "" {
				t.Fatalf("the cluster's own request %d got %q", i, refusal)
			}
		}
		if refusal := h.open("list", 0, accounts+"bank:robot") + h.open("watch", 0, accounts+"shop:robot"); refusal != "" {
			t.Errorf("another namespace, or a watch, got %q", refusal)
		}
		close(h.release)
		synctest.Wait()
		if refusal := h.open("list", 0, accounts+"shop:robot"); refusal != "" {
			t.Errorf("with nothing open, a request got %q", refusal)
		}
	})
}

func TestCallersMemoryIsBounded(t *testing.T) {
	for verb, limit := range map[string]limits.Limit{"list": limits.CallerBytes, "watch": limits.CallerWatchBytes} {
		synctest.Test(t, func(t *testing.T) {
			h := newHolder()
			defer close(h.release)
			if refusal := h.open(verb, 2*limit.Max, "ann") + h.open(verb, 1<<10, "ann") + h.open(verb, 1<<20, "bob"); refusal != "" {
				t.Errorf("one large %s, a small one or another user's got %q", verb, refusal)
			}
			if refusal := h.open(verb, 1<<20, "ann"); !strings.Contains(refusal, limit.Of) || !strings.Contains(refusal, "429") {
				t.Errorf("a second large %s got %q", verb, refusal)
			}
		})
	}
}

type pools struct{}

func (pools) New() runtime.Object { return &v1alpha1.NodePool{} }
func (pools) Destroy()            {}

func TestBodies(t *testing.T) {
	const jsonPatch, exponent = "application/json-patch+json", "exponent"
	handler := ReadBodies(InspectBodies(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), map[string]rest.Storage{"nodepools": pools{}}))
	many := func(n int, item string) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
	for _, c := range []struct{ mediaType, body, want string }{
		{"", `{"metadata":{"name":"1e999","labels":{"commit":"1e999"}},"spec":{"template":{"price":"1e30"}}}`, ""},
		{"Application/YAML; charset=utf-8", "a: &a {price: '1e999'}\nspec: {template: {<<: *a}}", exponent},
		{"application/yaml", "spec: {template: {price: !!binary MWU5OTk=}}", exponent},
		{"application/yaml", "spec: {labels: &a {a: b}, annotations: *a}", ""},
		{"application/yaml", "a: &a [*a]", limits.BodyBytes.Of},
		{"application/yaml", "a: [", "error decoding YAML"},
		{"application/strategic-merge-patch+json", `{"spec":{"template":{"$deleteFromPrimitiveList/price":"1e999"}}}`, exponent},
		{jsonPatch, `[{"op":"add","path":"/spec/spare/requests/example.com~1gpu","value":1e999}]`, exponent},
		{jsonPatch, `[{"op":"replace","path":"","Path":"/a","value":{"spec":{"template":{"price":"1e999"}}}}]`, exponent},
		{jsonPatch, `[{"op":"add","path":"/metadata/labels/a","value":"1e999"},{"op":"remove","path":"/spec/spare"}]`, ""},
		{jsonPatch, `[{"op":"move","from":"/spec/template/capacity","path":"/spec/template/allocatable"}]`, ""},
		{jsonPatch, `[{"op":"move","from":"/scratch","path":"/metadata/ownerReferences"}]`, "same type"},
		{jsonPatch, many(1001, "{}"), limits.PatchOperations.Of},
		{"", `{"metadata":{"finalizers":` + many(1001, `"a"`) + `}}`, limits.MetadataItems.Of},
		{"", strings.Repeat(" ", 4<<20), limits.BodyBytes.Of},
	} {
		r, w := newRequest(http.MethodPatch, "patch", "nodepools", c.body, nil), httptest.NewRecorder()
		r.Header.Set("Content-Type", c.mediaType)
		handler.ServeHTTP(w, r)
		if got := w.Body.String(); (w.Code/100 == 4) != (c.want != "") || !strings.Contains(got, c.want) {
			t.Errorf("%.100s: got %d %s, want %q", c.body, w.Code, got, c.want)
		}
	}
}

func TestErrorsAreCutShort(t *testing.T) {
	long := "\x1b" + strings.Repeat("é", 100_000)
	err := apierrors.NewInvalid(v1alpha1.SchemeGroupVersion.WithKind("NodePool").GroupKind(), long, field.ErrorList{field.Invalid(field.NewPath(long), long, "the reason")})
	var out bytes.Buffer
	if err := Serializer(scheme.Codecs).SupportedMediaTypes()[0].Serializer.Encode(&err.ErrStatus, &out); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); len(got) > 2*messageBytes || strings.Count(got, "the reason") != 2 || strings.Contains(got, `\u001b`) {
		t.Errorf("got %d bytes: %.300s", len(got), got)
	}
}
