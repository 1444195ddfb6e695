package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
)

// grant gives a user a cluster role in one namespace, and waits until it holds.
func grant(t *testing.T, user, role, ns string) {
	t.Helper()
	kubectl(t, "create rolebinding "+user+" --clusterrole="+role+" --user="+user+" -n "+ns)
	eventually(t, func() error {
		_, err := cluster.Kubectl(t.Context(), "", "auth", "can-i", "list", "deployments", "--as="+user, "-n", ns)
		return err
	})
}

func TestAccessNeedsRBAC(t *testing.T) {
	ns := namespace(t)
	mentions(t, refused(t, "", "get pools --as=stranger"), "Forbidden")
	grant(t, "viewer", "view", ns)
	kubectl(t, "get intents --as=viewer -n "+ns)
	mentions(t, refused(t, intentYAML(ns, "web", "{maxReplicas: 5}"), "create -f - --as=viewer"), "Forbidden")
	mentions(t, refused(t, "", "get intents --as=viewer -A"), "Forbidden")

	// Headroom checks for itself, and does not rely on the aggregator in front of it.
	config := cluster.Direct()
	config.BearerToken = ""
	_, err := versioned.NewForConfigOrDie(config).HeadroomV1alpha1().NodePools().List(t.Context(), metav1.ListOptions{})
	if !apierrors.IsForbidden(err) {
		t.Errorf("an anonymous list gave %v, want Forbidden", err)
	}
}

func TestNamespacesCanBeDeleted(t *testing.T) {
	empty, used := namespace(t), namespace(t)
	create(t, fixture.HPA(used, "web", "Deployment/web", 1, 2), fixture.HPA(used, "db", "Deployment/db", 1, 2))
	declare(t, used, "web", "{maxReplicas: 5}")
	expect(t, "intent/"+used+"/web", bounds, "1..5")
	kubectl(t, "delete namespace --timeout=60s "+empty+" "+used)
	expect(t, "intent/"+used+"/web", "", gone)
	eventually(t, func() error {
		if left := recordsOf(t, used+"/web"); len(left) > 0 {
			return fmt.Errorf("records are left: %v", left)
		}
		return nil
	})
}

// dependent returns a ConfigMap that one of Headroom's objects owns.
func dependent(t *testing.T, ns, kind, ref string) *corev1.ConfigMap {
	t.Helper()
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "dependent", OwnerReferences: []metav1.OwnerReference{{
		APIVersion: "headroom.dev/v1alpha1", Kind: kind, Name: read(t, ref, "{.metadata.name}"), UID: types.UID(read(t, ref, "{.metadata.uid}")),
	}}}}
}

func TestQuotaAndGarbageCollectionStartBesideHeadroom(t *testing.T) {
	ns := namespace(t)
	freshCollector(t)
	create(t, fixture.Pod(ns, "p", "elsewhere", ""),
		&corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "q"}, Spec: corev1.ResourceQuotaSpec{Hard: fixture.Resources("pods=5")}})
	expect(t, "quota/"+ns+"/q", "{.status.used.pods}", "1")

	orphan := dependent(t, ns, "IPAMRange", "range/default")
	orphan.OwnerReferences[0].UID = "00000000-0000-0000-0000-000000000000"
	create(t, orphan)
	expect(t, "configmap/"+ns+"/dependent", "", gone)
}
