package answer_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	strictjson "sigs.k8s.io/json"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/source"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// fuzzedCluster has three nodes in two zones, a pool that can grow, a quota, and a workload with pods.
func fuzzedCluster(f *testing.F) *model.Cluster {
	const pool = "eks.amazonaws.com/nodegroup=web"
	web := fixture.Deployment("default", "web", 2, "cpu=500m", "", fixture.OnePerNode)
	set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web-1"}, Spec: appsv1.ReplicaSetSpec{Selector: web.Spec.Selector, Template: web.Spec.Template}}
	objects := []runtime.Object{web, set, fixture.HPA("default", "web", "Deployment/web", 2, 5), fixture.Replica(web, "web-a", "n0"), fixture.Replica(web, "web-b", "n1"),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "default"}},
		&corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "all"}, Spec: corev1.ResourceQuotaSpec{Hard: fixture.Resources("pods=200")}}}
	for i := range 3 {
		objects = append(objects, fixture.Node(fmt.Sprint("n", i), fmt.Sprint(pool, ",", corev1.LabelTopologyZone, "=z", i%2)))
	}
	text := []byte(`{"apiVersion":"headroom.dev/v1alpha1","kind":"NodePool","metadata":{"name":"web","labels":{"headroom.dev/declared":"true"}},"spec":{"maxSize":6}}`)
	for _, object := range objects {
		kinds, _, err := scheme.Scheme.ObjectKinds(object)
		if err != nil {
			f.Fatal(err)
		}
		object.GetObjectKind().SetGroupVersionKind(kinds[0])
		data, err := json.Marshal(object)
		if err != nil {
			f.Fatal(err)
		}
		text = fmt.Appendf(text, "\n%s", data)
	}
	file := filepath.Join(f.TempDir(), "cluster.json")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		f.Fatal(err)
	}
	cluster, err := source.ReadScene(file, model.Settings{})
	if err != nil {
		f.Fatal(err)
	}
	return cluster
}

// FuzzReview holds that a review is refused as the caller's fault, or else gets an answer whose numbers bear out its verdict.
func FuzzReview(f *testing.F) {
	local := answer.NewLocal(fuzzedCluster(f), time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC))
	review := func(workloads string) []byte {
		return []byte(`{"metadata":{"namespace":"default"},"spec":{"workloads":[` + workloads + `]}}`)
	}
	f.Add(review(`{"targetRef":{"kind":"Deployment","name":"web"}},{"name":"x:y","targetRef":{"kind":"X","name":"y"},"replicas":0}`))
	for _, cpu := range []string{"1", "9e18", "1e1000000000", "-1n"} {
		f.Add(review(`{"name":"a","replicas":20,"template":{"spec":{"containers":[{"resources":{"requests":{"cpu":"` + cpu + `"}}}]}}}`))
	}
	for seed := range uint64(12) {
		scenario := fixture.RandomScenario(seed, "default")
		workload, err := json.Marshal(v1alpha1.ReviewWorkload{Name: "a", Replicas: new(int32(7)), Template: &scenario.Template})
		if err != nil {
			f.Fatal(err)
		}
		f.Add(review(string(workload)))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var asked v1alpha1.FitReview
		if limits.CheckQuantities(body, reflect.TypeOf(asked)) != nil || strictjson.UnmarshalCaseSensitivePreserveInts(body, &asked) != nil {
			return
		}
		answered, err := local.Review(t.Context(), &asked)
		if apierrors.IsInvalid(err) && len(err.Error()) < 32<<10 || apierrors.IsRequestEntityTooLargeError(err) {
			return
		}
		if err != nil || len(answered.Status.Workloads) != len(asked.Spec.Workloads) {
			t.Fatalf("got %v, and %v", answered, err)
		}
		for _, w := range answered.Status.Workloads {
			if w.Verdict == v1alpha1.VerdictUnknown && w.Message != "" {
				continue
			}
			if w.ReplicasNow == nil || *w.ReplicasNow < 0 || *w.ReplicasNow > w.Replicas || (w.Verdict == v1alpha1.VerdictFits) != (*w.ReplicasNow == w.Replicas) {
				status, _ := json.Marshal(w)
				t.Fatalf("the answer is %s", status)
			}
		}
	})
}
