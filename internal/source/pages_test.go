package source

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

func TestListFollowsPagesOfProtobuf(t *testing.T) {
	for name, c := range map[string]struct {
		// cut is how many bytes the last page lacks.
		cut  int
		want []string
	}{"whole": {0, []string{"after", "afterx", "afterxx"}}, "cut short": {9, []string{"after", "afterx"}}} {
		t.Run(name, func(t *testing.T) {
			host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				token, cut := r.FormValue("continue"), 0
				page := &corev1.NodeList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NodeList"}, Items: []corev1.Node{*fixture.Node("after"+token, "")}}
				if page.Continue = token + "x"; token == "xx" {
					page.Continue, cut = "", c.cut
				}
				body := runtime.EncodeOrDie(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), page)
				w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
				_, _ = w.Write([]byte(body[:len(body)-cut]))
			}))
			defer host.Close()
			nodes := Clients{Kube: kubernetes.NewForConfigOrDie(&rest.Config{Host: host.URL})}.client(podsAndNodes()[1], "v1", "")
			var got []string
			err := eachListed(t.Context(), nodes, metav1.ListOptions{}, func(o object) { got = append(got, o.GetName()) })
			if !slices.Equal(got, c.want) || (err != nil) != (c.cut > 0) {
				t.Errorf("got %q and %v, want %q", got, err, c.want)
			}
		})
	}
}
