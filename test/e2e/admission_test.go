package e2e

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// mutatePods has a webhook on loopback apply a JSON patch to each new pod of a namespace, and waits until the host calls it.
func mutatePods(t *testing.T, ns, jsonPatch string) {
	t.Helper()
	base := filepath.Join(t.TempDir(), "webhook")
	check(t, fixture.WriteCertificate(base))
	pair, err := tls.LoadX509KeyPair(base+".crt", base+".key")
	check(t, err)
	authority, err := os.ReadFile(base + ".crt")
	check(t, err)
	webhook := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true, Patch: []byte(jsonPatch), PatchType: new(admissionv1.PatchTypeJSONPatch)}
		_ = json.NewEncoder(w).Encode(review) // The host reports a broken answer.
	}))
	webhook.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	webhook.StartTLS()
	t.Cleanup(webhook.Close)

	create(t, &registrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: ns}, Webhooks: []registrationv1.MutatingWebhook{{
		Name: "inject.example.com", ClientConfig: registrationv1.WebhookClientConfig{URL: &webhook.URL, CABundle: authority},
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: ns}},
		Rules: []registrationv1.RuleWithOperations{{Operations: []registrationv1.OperationType{registrationv1.Create},
			Rule: registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}}}},
		SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
	}}})
	eventually(t, func() error {
		pod, err := cluster.Kube.CoreV1().Pods(ns).Create(t.Context(), fixture.Pod(ns, "trial", "", "cpu=1m"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil && len(pod.Spec.Containers) == 1 {
			err = fmt.Errorf("the host does not call the webhook for %s yet", ns)
		}
		return err
	})
}

func TestAdmissionIsDoubtedAndThenLearned(t *testing.T) {
	ns, plain := namespace(t), namespace(t)
	create(t, fixture.Node(ns, in(ns)+",tier=mesh", fixture.Simulated), fixture.Node(plain, in(ns), fixture.Allocatable("cpu=16"), fixture.Simulated))
	mutatePods(t, ns, `[{"op": "add", "path": "/spec/nodeSelector", "value": {"tier": "mesh"}},
		{"op": "add", "path": "/spec/containers/-", "value": {"name": "mesh", "image": "x", "resources": {"requests": {"cpu": "200m"}}}}]`)
	for _, name := range []string{ns, plain} {
		create(t, fixture.Deployment(name, "web", 0, "cpu=600m", ""), fixture.HPA(name, "web", "Deployment/web", 1, 10))
	}
	intent := "intent/" + ns + "/web"
	expect(t, intent, "{.status.fit.verdict} {.status.fit.notChecked[*]}", "Unknown the mutating webhook inject.example.com")
	expect(t, "intent/"+plain+"/web", fit, "10 10 Fits ")

	kubectl(t, "scale deployment web --replicas=1 -n "+ns)
	expect(t, intent, fit, "5 5 DoesNotFit cpu")

	// A new template gets the same additions, and none of the old one's requests.
	smaller := fixture.Template("web", "cpu=300m", "")
	review, err := api.FitReviews(ns).Create(t.Context(), &v1alpha1.FitReview{Spec: v1alpha1.FitReviewSpec{
		Workloads: []v1alpha1.ReviewWorkload{{Name: "web", Template: &smaller, Replicas: new(int32(10))}}}}, metav1.CreateOptions{})
	check(t, err)
	equal(t, "the new template's replicas", *review.Status.Workloads[0].ReplicasNow, 8)

	// The scheduler agrees.
	kubectl(t, "scale deployment web --replicas=6 -n "+ns)
	eventually(t, func() error {
		out := kubectl(t, "get pods -n "+ns, "-o", `jsonpath={.items[*].status.conditions[?(@.type=="PodScheduled")].status}`)
		if strings.Count(out, "True") != 5 || strings.Count(out, "False") != 1 {
			return fmt.Errorf("the pods' conditions are %s", out)
		}
		return nil
	})
}
