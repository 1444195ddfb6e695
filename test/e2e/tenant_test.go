package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	clientrest "k8s.io/client-go/rest"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
	headroomclient "github.com/headroom-dev/headroom/pkg/generated/clientset/versioned/typed/headroom/v1alpha1"
)

// lodger is a user with edit rights in one namespace.
type lodger struct {
	*testing.T
	ns   string
	kube kubernetes.Interface
	api  headroomclient.HeadroomV1alpha1Interface
}

func newLodger(t *testing.T) lodger {
	ns := namespace(t)
	grant(t, ns, "edit", ns)
	config := clientrest.CopyConfig(cluster.Config)
	config.Impersonate.UserName, config.WarningHandler = ns, clientrest.NoWarnings{}
	return lodger{t, ns, kubernetes.NewForConfigOrDie(config), versioned.NewForConfigOrDie(config).HeadroomV1alpha1()}
}

// deploy makes a Deployment at 0 replicas, with an autoscaler.
func (l lodger) deploy(name, requests, nodeSelector string, most int32, changes ...func(*appsv1.Deployment)) {
	_, err := l.kube.AppsV1().Deployments(l.ns).Create(l.Context(), fixture.Deployment(l.ns, name, 0, requests, nodeSelector, changes...), metav1.CreateOptions{})
	check(l.T, err)
	_, err = l.kube.AutoscalingV2().HorizontalPodAutoscalers(l.ns).Create(l.Context(), fixture.HPA(l.ns, name, "Deployment/"+name, 1, most), metav1.CreateOptions{})
	check(l.T, err)
}

func (l lodger) post(resource, body string) error {
	return l.api.RESTClient().Post().Namespace(l.ns).Resource(resource).SetHeader("Content-Type", "application/json").Body([]byte(body)).Do(l.Context()).Error()
}

func (l lodger) review(ctx context.Context, workloads ...v1alpha1.ReviewWorkload) (*v1alpha1.FitReview, error) {
	return l.api.FitReviews(l.ns).Create(ctx, &v1alpha1.FitReview{Spec: v1alpha1.FitReviewSpec{Workloads: workloads}}, metav1.CreateOptions{})
}

func spreadOverKeys(count int) func(*appsv1.Deployment) {
	return func(d *appsv1.Deployment) {
		for i := range count {
			fixture.SpreadOver(fmt.Sprint("example.com/k", i))(d)
		}
	}
}

// sendRefusedInputs sends what must get a 4xx that names its cause.
func (l lodger) sendRefusedInputs() {
	object := func(kind, name, spec string) string {
		return fmt.Sprintf(`{"apiVersion":"headroom.dev/v1alpha1","kind":%q,"metadata":{"name":%s},"spec":%s}`, kind, name, spec)
	}
	template := func(t *corev1.PodTemplateSpec) string {
		text, err := json.Marshal(t)
		check(l.T, err)
		return object("FitReview", `"r"`, `{"workloads":[{"name":"w","template":`+string(text)+`}]}`)
	}
	window := `{"name":"w","start":"08:00","end":"08:00","minReplicas":1}`
	small := template(new(fixture.Template("w", "cpu=7", "")))
	for _, c := range []struct{ resource, body, cause string }{
		{"scaleintents", object("ScaleIntent", `"w"`, `{"schedules":[`+strings.Repeat(window+",", 1999)+window+`]}`), "schedules"},
		{"scaleintents", object("ScaleIntent", `"w"`, `{"maxReplicas":3,"expiresAt":"9999-12-31T23:59:59-05:00"}`), "expiresAt"},
		{"scaleintents", object("ScaleIntent", `"x:\u001b[2J\n"`, `{"maxReplicas":3}`), "name"},
		{"scaleintents", object("ScaleIntent", `"x:`+strings.Repeat("a", 100_000)+`"`, `{"maxReplicas":3}`), "name"},
		{"fitreviews", strings.Replace(small, `"7"`, `"1e1000000000"`, 1), "exponent"},
		{"fitreviews", strings.Replace(small, `"7"`, `"1e-1000000000"`, 1), "exponent"},
		{"fitreviews", template(&fixture.Deployment("", "w", 0, "", "", spreadOverKeys(1000)).Spec.Template), "spread constraints"},
	} {
		status, ok := errors.AsType[*apierrors.StatusError](l.post(c.resource, c.body))
		if !ok || status.ErrStatus.Code/100 != 4 || !strings.Contains(status.Error(), c.cause) {
			l.Errorf("%.150s got %.300v, want a 4xx about %s", c.body, status, c.cause)
		}
	}
}

// makeCostlyObjects makes what the host accepts, and Headroom must bear.
func (l lodger) makeCostlyObjects() {
	l.deploy("many-rules", "cpu=1m", "", 5, spreadOverKeys(4000))
	l.deploy("vast", "memory=1e100", "", 5)
	l.deploy("far-off", "cpu=1m", "", 5, func(d *appsv1.Deployment) {
		d.Annotations = map[string]string{v2Key: `{"max":9,"expiresAt":"9999-12-31T23:59:59-05:00"}`}
	})
	for i := range 30 {
		l.deploy(fmt.Sprint("endless-", i), "cpu=1m", "", math.MaxInt32, fixture.SpreadOver(corev1.LabelHostname), fixture.SpreadOver(corev1.LabelTopologyZone))
	}
	_, err := l.kube.AppsV1().DaemonSets(l.ns).Create(l.Context(), daemonSet(l.ns, "greedy", "cpu=1000", ""), metav1.CreateOptions{})
	check(l.T, err)
}

// fillNamespace declares large intents until it is refused, and opens watches that it never reads.
func (l lodger) fillNamespace() {
	annotations := map[string]string{}
	for i := range 10_000 {
		annotations[fmt.Sprint("a", i)] = ""
	}
	var err error
	for i := 0; i < 200 && err == nil; i++ {
		_, err = l.api.ScaleIntents(l.ns).Create(l.Context(), &v1alpha1.ScaleIntent{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("large-", i), Annotations: annotations}}, metav1.CreateOptions{})
	}
	mentions(l.T, fmt.Sprint(err), "forbidden", limits.NamespaceDeclarationBytes.Of)
	for range 10 {
		stream, err := l.api.RESTClient().Get().Namespace(l.ns).Resource("scaleintents").Param("watch", "true").MaxRetries(0).Stream(l.Context())
		if !apierrors.IsTooManyRequests(err) {
			check(l.T, err)
			l.Cleanup(func() { stream.Close() })
		}
	}
}

// keepReviewing has two long reviews under way until stop is called.
func (l lodger) keepReviewing() (stop func()) {
	var workloads []v1alpha1.ReviewWorkload
	for i := range 1000 {
		d := fixture.Deployment(l.ns, "shared", 0, fmt.Sprintf("cpu=%dm", 1+i%50), "", fixture.SpreadOver(corev1.LabelHostname))
		workloads = append(workloads, v1alpha1.ReviewWorkload{Name: fmt.Sprint("w", i), Template: &d.Spec.Template, Replicas: new(int32(500))})
	}
	ctx, cancel := context.WithCancel(l.Context())
	var running sync.WaitGroup
	for range 2 {
		running.Go(func() {
			// The restart cuts some short.
			wait.UntilWithContext(ctx, func(ctx context.Context) { _, _ = l.review(ctx, workloads...) }, 200*time.Millisecond)
		})
	}
	stop = func() { cancel(); running.Wait() }
	l.Cleanup(stop)
	return stop
}

func TestOneTenantCannotStopAnother(t *testing.T) {
	noisy, quiet := newLodger(t), newLodger(t)
	pool := quiet.ns
	for _, zone := range []string{"a", "b", "c"} {
		create(t, fixture.Node(pool+zone, in(pool)+","+corev1.LabelTopologyZone+"="+zone))
	}
	apply(t, poolYAML(pool, "{maxSize: 5000}"))
	quiet.deploy("web", "cpu=1", in(pool), 2)

	// Each call has the quiet tenant write, review, and see its fit follow a change that it did not write.
	var round int32
	goesOn := func() {
		t.Helper()
		round++
		most := 20 + round
		_, err := quiet.api.ScaleIntents(quiet.ns).Patch(t.Context(), "web", types.MergePatchType, fmt.Appendf(nil, `{"spec":{"maxReplicas":%d}}`, most), metav1.PatchOptions{})
		check(t, err)
		expect(t, "hpa/"+quiet.ns+"/web", "{.spec.maxReplicas}", fmt.Sprint(most))
		create(t, fixture.Pod(quiet.ns, fmt.Sprint("filler-", round), pool+string('a'+round%3), "cpu=1"))
		expect(t, "intent/"+quiet.ns+"/web", fit, fmt.Sprint(12-round, " ", most, " FitsWithGrowth "))
		review, err := quiet.review(t.Context(), v1alpha1.ReviewWorkload{TargetRef: new(v1alpha1.TargetOf("web"))})
		check(t, err)
		equal(t, "the review's verdict", review.Status.Verdict, v1alpha1.VerdictFitsWithGrowth)
	}
	expect(t, "intent/"+quiet.ns+"/web", fit, "2 2 Fits ")

	noisy.sendRefusedInputs()
	noisy.makeCostlyObjects()
	goesOn()
	stop := noisy.keepReviewing()
	goesOn()
	restart(t, func() {})
	goesOn()
	stop()
	noisy.fillNamespace()
	goesOn()

	for name, limit := range map[string]limits.Limit{"many-rules": limits.SpreadConstraints, "vast": limits.QuantityExponent, "endless-0": limits.FitSteps} {
		expect(t, "intent/"+noisy.ns+"/"+name, conditionOf("MaxReplicasFit"), "Unknown Unknown")
		mentions(t, read(t, "intent/"+noisy.ns+"/"+name, messageOf("MaxReplicasFit")), limit.Of)
	}
	expect(t, "intent/"+noisy.ns+"/far-off", conditionOf("AnnotationsValid"), "False InvalidAnnotation")
	pending(t, quiet.ns, "waiting", "cpu=4", in(pool))
	expect(t, "pool/"+pool, scaleUp, "1 1")
	mentions(t, kubectl(t, "headroom"), pool)
	kubectl(t, "delete namespace "+noisy.ns)
}

func TestReviewTellsNothingOfPodsThatItsCallerCannotSee(t *testing.T) {
	asker, secret := newLodger(t), namespace(t)
	create(t, fixture.Node(secret, in(secret)), fixture.Pod(secret, "p", secret, "", func(p *corev1.Pod) { p.Labels = fixture.Pairs("app=payroll") }))
	expect(t, "pool/"+secret, "{.status.requested.pods}", "1")
	admin := lodger{T: t, ns: asker.ns, api: api}
	ask := func(who lodger, app string) v1alpha1.WorkloadFit {
		template := fixture.Template("probe", "", "")
		template.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
			TopologyKey: corev1.LabelHostname, Namespaces: []string{secret}, LabelSelector: &metav1.LabelSelector{MatchLabels: fixture.Pairs("app=" + app)}}}}}
		review, err := who.review(t.Context(), v1alpha1.ReviewWorkload{Name: "probe", Template: &template})
		check(t, err)
		return review.Status.Workloads[0]
	}
	equal(t, "an administrator's answers", ask(admin, "payroll").Verdict+" "+ask(admin, "other").Verdict, "Fits DoesNotFit")
	equal(t, "the tenant's answer", fmt.Sprint(ask(asker, "payroll").Verdict), "Unknown")
	equal(t, "the tenant's message", ask(asker, "payroll").Message, ask(asker, "other").Message)
}

func TestEditedRecordIsReportedAndNotActedOn(t *testing.T) {
	ns, intent, hpa := service(t)
	declare(t, ns, "web", "{minReplicas: 3, maxReplicas: 12}")
	expect(t, intent, conditionOf("Applied"), "True Applied")
	name := kubectl(t, "get configmaps -n headroom-system -o", `jsonpath={.items[?(@.data.key=="`+ns+`/web")].metadata.name}`, "-l", "headroom.dev/record=scaleintent")
	record := "configmap/headroom-system/" + name
	good := read(t, record, "{.data.value}")
	store := func(value string) { patch(t, record, fmt.Sprintf(`{"data":{"value":%q}}`, value)) }

	store(strings.Replace(good, `"minReplicas":3,"maxReplicas":12`, `"minReplicas":500,"maxReplicas":3`, 1))
	expect(t, intent, conditionOf("RecordsReadable")+" "+conditionOf("Applied"), "False Unreadable  ")
	mentions(t, read(t, intent, messageOf("RecordsReadable")), name, "must be at least minReplicas")
	store(strings.Replace(good, `"maxReplicas":12`, `"maxReplicas":13`, 1))
	expect(t, hpa, "{.spec.minReplicas}..{.spec.maxReplicas}", "3..13")
	expect(t, intent, "{.status.history[*].after.maxReplicas}", "12 13")
}

func TestSchedulesShareTheirQuota(t *testing.T) {
	l := newLodger(t)
	kubectl(t, "create quota q --hard=requests.cpu=4 -n "+l.ns)
	for i := range 8 {
		l.deploy(fmt.Sprint("w", i), "cpu=1", "", 4, func(d *appsv1.Deployment) {
			d.Annotations = map[string]string{v2Key: `{"schedules":[{"name":"all","start":"00:00","end":"24:00","min":4}]}`}
		})
	}
	expect(t, "intent/"+l.ns+"/w7", "{.status.activeSchedule}", "all")
	apply(t, poolYAML(l.ns, "{maxSize: 20, template: {allocatable: {cpu: 4, memory: 16Gi}}}"))
	expect(t, "pool/"+l.ns, scaleUp, "0 1")
}
