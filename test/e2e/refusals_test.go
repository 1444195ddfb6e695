package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
)

const (
	asJSON      = "application/json"
	asYAML      = "application/yaml"
	asMerge     = "application/merge-patch+json"
	asStrategic = "application/strategic-merge-patch+json"
	asJSONPatch = "application/json-patch+json"
	asApply     = "application/apply-patch+yaml"
)

// sendRaw sends a body as it is, through the aggregator, and returns the answer.
func sendRaw(t *testing.T, method, path, mediaType, body string) (code int, answer string) {
	t.Helper()
	client, err := rest.HTTPClientFor(cluster.Config)
	check(t, err)
	request, err := http.NewRequestWithContext(t.Context(), method, cluster.Config.Host+"/apis/headroom.dev/v1alpha1/"+path+"?fieldManager=test", strings.NewReader(body))
	check(t, err)
	request.Header.Set("Content-Type", mediaType)
	response, err := client.Do(request)
	check(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(t, err)
	return response.StatusCode, string(text)
}

func rawObject(kind, metadata, spec string) string {
	return fmt.Sprintf(`{"apiVersion":"headroom.dev/v1alpha1","kind":%q,"metadata":{%s},"spec":%s}`, kind, metadata, spec)
}

func rawReview(pod string) string {
	return rawObject("FitReview", "", `{"workloads":[{"name":"w","template":{"spec":`+pod+`}}]}`)
}

func rawList(n int, item string) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }

func TestOversizedInputIsRefusedBriefly(t *testing.T) {
	ns := namespace(t)
	declare(t, ns, "web", "{maxReplicas: 5}")
	apply(t, rawObject("NodePool", `"name":"guarded","annotations":{"commit":"1e1000000000"}`, `{"template":{"price":"1"}}`))
	intents, reviews, pool := "namespaces/"+ns+"/scaleintents", "namespaces/"+ns+"/fitreviews", "nodepools/guarded"
	versions := func() string {
		return read(t, "pool/guarded", "{.metadata.generation}") + read(t, "intent/"+ns+"/web", " {.metadata.generation} {.metadata.labels}")
	}
	before := versions()

	intent := func(name, spec string) string { return rawObject("ScaleIntent", `"name":"`+name+`"`, spec) }
	priced := func(price string) string {
		return rawObject("NodePool", `"name":"guarded"`, `{"template":{"price":`+price+`}}`)
	}
	const hugeCPU, late = `{"containers":[{"resources":{"requests":{"cpu":"1e1000000000"}}}]}`, `"9999-12-31T23:59:59-05:00"`
	badLabels := map[string]string{}
	for i := range 20_000 {
		badLabels[fmt.Sprint("?", i)] = ""
	}
	labelsJSON, err := json.Marshal(badLabels)
	check(t, err)
	exponent := limits.QuantityExponent.Of
	for name, c := range map[string]struct {
		method, path, mediaType, body string
		code                          int
		want                          string
	}{
		"a review's exponent":   {"POST", reviews, asJSON, rawReview(hugeCPU), 422, exponent},
		"a review in YAML":      {"POST", reviews, asYAML, "# YAML\n" + rawReview(hugeCPU), 422, exponent},
		"a review as an intent": {"POST", intents, asJSON, rawReview(hugeCPU), 400, "the kind must be ScaleIntent"},
		"a patch into a review": {"PATCH", intents + "/web", asMerge, rawReview(hugeCPU), 422, "the kind must be ScaleIntent"},
		"an update":             {"PUT", pool, asJSON, priced(`1e-1000000000`), 422, exponent},
		"a merge patch":         {"PATCH", pool, asMerge, priced(`"` + strings.Repeat("9", 100_000) + `"`), 422, limits.QuantityDigits.Of},
		"a strategic patch":     {"PATCH", pool, asStrategic, priced(`"1\u00651000000000"`), 422, exponent},
		"an apply":              {"PATCH", pool, asApply, "# YAML\n" + priced(`1e1000000000`), 422, exponent},
		"a JSON patch":          {"PATCH", pool, asJSONPatch, `[{"op":"add","path":"/spec/template/price","value":"1e999"}]`, 422, exponent},
		"a copied annotation":   {"PATCH", pool, asJSONPatch, `[{"op":"copy","path":"/spec/template/price","from":"/metadata/annotations/commit"}]`, 422, "same type"},
		"protobuf":              {"POST", reviews, "application/vnd.kubernetes.protobuf", "k8s\x00", 415, "application/json"},
		"CBOR":                  {"PATCH", pool, "application/apply-patch+cbor", "\xa0", 415, "UnsupportedMediaType"},
		"YAML aliases":          {"POST", intents, asYAML, "a: &a " + strings.Repeat("x", 1<<20) + "\nb: " + rawList(900, "*a"), 413, limits.BodyBytes.Of},
		"empty containers":      {"POST", reviews, asJSON, rawReview(`{"containers":` + rawList(900_000, "{}") + `}`), 413, limits.DecodedBytes.Of},
		"spread constraints":    {"POST", reviews, asJSON, rawReview(`{"containers":[{}],"topologySpreadConstraints":` + rawList(1000, "{}") + `}`), 422, limits.SpreadConstraints.Of},
		"schedules":             {"POST", intents, asJSON, intent("a", `{"schedules":`+rawList(2000, `{"start":"08:00","end":"08:00"}`)+`}`), 422, limits.Schedules.Of},
		"owner references":      {"POST", intents, asJSON, rawObject("ScaleIntent", `"ownerReferences":`+rawList(50_000, `{"uid":"a"}`), "{}"), 422, limits.MetadataItems.Of},
		"many bad labels":       {"PATCH", intents + "/web", asMerge, `{"metadata":{"labels":` + string(labelsJSON) + `}}`, 422, "more faults"},
		"the year 10000":        {"POST", intents, asJSON, intent("a", `{"maxReplicas":5,"expiresAt":`+late+`}`), 422, "year 10000"},
		"a manager's time": {"PATCH", intents + "/web", asMerge, `{"metadata":{"managedFields":[{"manager":"m","operation":"Update","apiVersion":"headroom.dev/v1alpha1",` +
			`"fieldsType":"FieldsV1","fieldsV1":{"f:spec":{"f:maxReplicas":{}}},"time":` + late + `}]}}`, 422, "year 10000"},
		"an escape code": {"POST", intents, asJSON, intent(`x:\u001b[2J\n`, "{}"), 422, "printable"},
		"a long name":    {"POST", intents, asJSON, intent("x:"+strings.Repeat("x", 100_000), "{}"), 422, limits.NameBytes.Of},
	} {
		code, answer := sendRaw(t, c.method, c.path, c.mediaType, c.body)
		if code != c.code || !strings.Contains(answer, c.want) || len(answer) > 32<<10 {
			t.Errorf("%s: got %d and %d bytes, %.600s; want %d and %q", name, code, len(answer), answer, c.code, c.want)
		}
	}
	equal(t, "the objects", versions(), before)
	equal(t, "the intent that was refused", read(t, "intent/"+ns+"/a", ""), gone)

	code, answer := sendRaw(t, "POST", reviews, asJSON, rawReview(`{"containers":[{"image":"app:1e999","resources":{"requests":{"cpu":"9e18"}}}]}`))
	equal(t, "the code for a large review within the limits", code, http.StatusCreated)
	mentions(t, answer, "DoesNotFit")
}

func TestExpiryThatCannotBeWrittenInAnAnnotation(t *testing.T) {
	ns := namespace(t)
	web := fixture.Deployment(ns, "web", 0, "cpu=10m", in(ns))
	web.Annotations = map[string]string{"v2.headroom.dev/hpa-scale": `{"min":3,"expiresAt":"9999-12-31T23:59:59-05:00"}`}
	create(t, web, fixture.HPA(ns, "web", "Deployment/web", 2, 10))
	expect(t, "intent/"+ns+"/web", conditionOf("AnnotationsValid"), "False InvalidAnnotation")
	_, err := api.ScaleIntents("").List(t.Context(), metav1.ListOptions{})
	check(t, err)
}

func TestPoolFromBeforeTheLimitsCanBeChanged(t *testing.T) {
	manifest := func(price string, size int) string {
		return rawObject("NodePool", `"name":"dear"`, fmt.Sprintf(`{"maxSize":%d,"template":{"price":%q}}`, size, price))
	}
	apply(t, manifest("7e3", 1), "--server-side")
	record := "configmap/" + harness.Namespace + "/" + recordsOf(t, "/dear")[0]
	patch(t, record, fmt.Sprintf(`{"data":{"value":%q}}`, strings.Replace(read(t, record, "{.data.value}"), `"7e3"`, `"10e99"`, 1)))
	expect(t, "pool/dear", "{.spec.template.price}", "10e99")

	patch(t, "pool/dear", `{"spec":{"maxSize":2}}`)
	apply(t, manifest("1e100", 3), "--server-side", "--force-conflicts")
	equal(t, "the pool", read(t, "pool/dear", "{.spec.maxSize} {.spec.template.price}"), "3 10e99")
	mentions(t, refused(t, manifest("2e100", 3), "replace -f -"), limits.QuantityExponent.Of)
}

func TestOneCallerCannotOpenEveryWatch(t *testing.T) {
	ns := namespace(t)
	create(t, &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "viewers"},
		RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"}, Subjects: []rbacv1.Subject{{Kind: "Group", Name: "viewers"}}})
	watchAs := func(user string) error {
		config := rest.CopyConfig(cluster.Config)
		config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: []string{"viewers"}}
		stream, err := versioned.NewForConfigOrDie(config).HeadroomV1alpha1().RESTClient().Get().
			Namespace(ns).Resource("scaleintents").Param("watch", "true").MaxRetries(0).Stream(t.Context())
		if err == nil {
			t.Cleanup(func() { stream.Close() })
		}
		return err
	}
	eventually(t, func() error { return watchAs("another") })
	for range limits.CallerWatches.Max {
		check(t, watchAs("greedy"))
	}
	if err := watchAs("greedy"); !apierrors.IsTooManyRequests(err) || !strings.Contains(err.Error(), limits.CallerWatches.Of) {
		t.Errorf("one watch too many gave %v", err)
	}
	check(t, watchAs("another"))
}
