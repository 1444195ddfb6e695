package harness

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	certutil "k8s.io/client-go/util/cert"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const (
	metricsVersion = "metrics.k8s.io/v1beta1"
	metricsPath    = "/apis/" + metricsVersion
	// workloadLabel holds the name of a pod's workload, as package fixture sets it.
	workloadLabel = "app"

	metricsRegistration = `
apiVersion: v1
kind: Service
metadata: {name: metrics, namespace: kube-system}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: metrics, namespace: kube-system, port: %d}
  caBundle: %q
`
)

// CPUUsage returns the CPU that a workload's pods use between them.
type CPUUsage func(namespace, workload string) resource.Quantity

// StartMetrics stands in for metrics-server, so that the real HPA controller has something to read.
// It listens on loopback, takes calls from the aggregator only, and shares each workload's usage evenly among its running pods.
func (c *Cluster) StartMetrics(ctx context.Context, usage CPUUsage) (*httptest.Server, error) {
	if err := fixture.WriteCertificate(c.path("metrics"), "metrics.kube-system.svc"); err != nil {
		return nil, err
	}
	certificate, err := tls.LoadX509KeyPair(c.path("metrics.crt"), c.path("metrics.key"))
	if err != nil {
		return nil, err
	}
	ca, err := os.ReadFile(c.path("metrics.crt"))
	if err != nil {
		return nil, err
	}
	aggregator, err := certutil.NewPool(c.path("front-proxy.crt"))
	if err != nil {
		return nil, err
	}
	server := httptest.NewUnstartedServer(c.metricsHandler(usage))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, ClientCAs: aggregator, ClientAuth: tls.RequireAndVerifyClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()

	port := server.Listener.Addr().(*net.TCPAddr).Port
	_, err = c.Kubectl(ctx, fmt.Sprintf(metricsRegistration, port, base64.StdEncoding.EncodeToString(ca)), "apply", "-f", "-")
	if err == nil {
		err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, startPatience, true, func(ctx context.Context) (bool, error) {
			return c.Kube.Discovery().RESTClient().Get().AbsPath(metricsPath).Do(ctx).Error() == nil, nil
		})
	}
	if err != nil {
		server.Close()
		return nil, fmt.Errorf("registering the metrics API: %w", err)
	}
	return server, nil
}

func (c *Cluster) metricsHandler(usage CPUUsage) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+metricsPath, func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, metav1.APIResourceList{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: metricsVersion,
			APIResources: []metav1.APIResource{{Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: []string{"list"}}},
		})
	})
	list := func(w http.ResponseWriter, r *http.Request) {
		pods, err := c.Kube.CoreV1().Pods(r.PathValue("namespace")).List(r.Context(),
			metav1.ListOptions{LabelSelector: r.FormValue("labelSelector"), FieldSelector: "status.phase=Running"})
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		writeJSON(w, measure(pods.Items, usage, time.Now()))
	}
	mux.HandleFunc("GET "+metricsPath+"/pods", list)
	mux.HandleFunc("GET "+metricsPath+"/namespaces/{namespace}/pods", list)
	return mux
}

func writeJSON[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // It fails only if the caller has gone.
}

// These are the types of k8s.io/metrics, which is not worth a dependency.
type (
	podMetricsList struct {
		metav1.TypeMeta
		Items []podMetrics `json:"items"`
	}
	podMetrics struct {
		Metadata   metav1.ObjectMeta  `json:"metadata"`
		Timestamp  metav1.Time        `json:"timestamp"`
		Window     metav1.Duration    `json:"window"`
		Containers []containerMetrics `json:"containers"`
	}
	containerMetrics struct {
		Name  string              `json:"name"`
		Usage corev1.ResourceList `json:"usage"`
	}
)

// measure gives samples of one instant: the HPA controller would pass over one whose window began before its pod was ready.
func measure(pods []corev1.Pod, usage CPUUsage, now time.Time) podMetricsList {
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	replicas := map[string]int64{}
	for _, pod := range pods {
		replicas[pod.Namespace+"/"+pod.Labels[workloadLabel]]++
	}
	list := podMetricsList{TypeMeta: metav1.TypeMeta{APIVersion: metricsVersion, Kind: "PodMetricsList"}}
	for _, pod := range pods {
		workload := pod.Labels[workloadLabel]
		total := usage(pod.Namespace, workload)
		share := resource.NewMilliQuantity(total.MilliValue()/replicas[pod.Namespace+"/"+workload], resource.DecimalSI)
		list.Items = append(list.Items, podMetrics{
			Metadata:   metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels},
			Timestamp:  metav1.NewTime(now),
			Containers: []containerMetrics{{pod.Spec.Containers[0].Name, corev1.ResourceList{corev1.ResourceCPU: *share}}},
		})
	}
	return list
}
