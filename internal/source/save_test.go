package source

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/source/prune"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const declaredYAML = `---
apiVersion: headroom.dev/v1alpha1
kind: NodePool
metadata: {name: acmeburst, annotations: {kubectl.kubernetes.io/last-applied-configuration: hushapplied}}
spec: {maxSize: 9, labels: {acmetier: acmegold}}
---
apiVersion: headroom.dev/v1alpha1
kind: IPAMRange
metadata: {name: acmerange}
spec: {ipv4: {cidr: 10.250.0.0/23}, nodeSelector: {matchLabels: {acmetier: acmegold}}}
---
apiVersion: headroom.dev/v1alpha1
kind: ScaleIntent
metadata: {name: catalog, namespace: retail}
spec: {maxReplicas: 90, schedules: [{name: acmesale, start: "08:00", end: "12:00", timeZone: Europe/Paris, minReplicas: 40}]}
`

func wholeSnapshot(t testing.TB) *Snapshot {
	t.Helper()
	return mustRead(t, asList(t, everyInput(t))+"\n"+declaredYAML)
}

func TestSnapshotHoldsOnlyWhatAnswersNeed(t *testing.T) {
	file := saveText(t, wholeSnapshot(t), false)
	if leaks := regexp.MustCompile(`hush\w*|example\.invalid`).FindAllString(file, -1); leaks != nil {
		t.Errorf("the snapshot holds %v", leaks)
	}
	if shapes := strings.Count(file, `{"shape":`); shapes != 9 {
		t.Errorf("it holds %d whole pods, want one for each of 7 workloads, the pending one and the resized one", shapes)
	}
}

// TestSnapshotKeepsEveryFieldThatARecordNeeds fails when a record starts to use a field that its row does not list.
func TestSnapshotKeepsEveryFieldThatARecordNeeds(t *testing.T) {
	for _, row := range configOf(t, DefaultFlags()).inputs() {
		if row.custom() || row.single {
			continue // Random content would not be in their formats.
		}
		fields := prune.Parse(commonFields + " " + row.keep)
		for seed := range int64(40) {
			o := row.records.blank()
			randfill.NewWithSeed(seed).NilChance(0.3).NumElements(1, 2).Funcs(
				func(q *apiresource.Quantity, c randfill.Continue) { *q = apiresource.MustParse(fmt.Sprint(c.Intn(9))) },
				func(s *string, c randfill.Continue) { *s = string(rune('a' + c.Intn(3))) },
				func(n *intstr.IntOrString, _ randfill.Continue) { *n = intstr.FromInt32(1) },
				func(*metav1.FieldsV1, randfill.Continue) {},
				func(*runtime.RawExtension, randfill.Continue) {},
				func(when *metav1.Time, _ randfill.Continue) { *when = metav1.NewTime(fixture.FleetTime.Local()) },
				// Templates cannot have any.
				func(*[]corev1.EphemeralContainer, randfill.Continue) {},
			).Fill(o)
			whole, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o)
			check(t, err)
			// Both go through JSON, so that only the pruning differs.
			load := func(content map[string]any) {
				data, err := json.Marshal(content)
				check(t, err)
				check(t, resetAndDecode(data, o))
			}
			load(whole)
			unchanged := row.records.unchangedBy(o)
			load(fields.Apply(whole))
			if !unchanged() {
				t.Errorf("%s: with the seed %d, the fields in keep give another record", row.name, seed)
				break
			}
		}
	}
}

func resetAndDecode(data []byte, into object) error {
	into.(interface{ Reset() }).Reset()
	return json.Unmarshal(data, into)
}

func TestAnonymousSnapshotGivesTheSameNumbers(t *testing.T) {
	s := wholeSnapshot(t)
	file := saveText(t, s, true)
	names := `(?i)acme|platform|frontend|backend|crunch|models|retail|billing|media|research|storefront|checkout|catalog|transcode|inference|coredns|log-agent|m6i|west`
	if leaks := regexp.MustCompile(`.{0,30}(`+names+`)`).FindAllString(file, 5); leaks != nil {
		t.Errorf("the snapshot holds %q", leaks)
	}
	// The lines that hold a number, a verdict or a reason, without the keys that are names.
	figures := func(c *model.Cluster) (lines []string) {
		for _, match := range regexp.MustCompile(`(?m)(\w*): ("?[0-9][0-9a-zA-Z./]*"?|true|false)$|(verdict|reason|phase|source|platform|type): (\w+)$`).FindAllStringSubmatch(answersOf(t, c), -1) {
			lines = append(lines, match[2]+match[3]+match[4])
		}
		return lines
	}
	want, got := figures(filled(t, s)), figures(filled(t, mustRead(t, file)))
	if len(want) < 1000 || !slices.Equal(want, got) {
		t.Errorf("of %d figures, these differ:\n%s", len(want), cmp.Diff(want, got))
	}
}

func TestAnonymousSnapshotHidesTheFlags(t *testing.T) {
	flags := DefaultFlags()
	flags.AnnotationPrefix, flags.PoolLabels = "acme.example", []string{"acme.example/pool"}
	s := mustRead(t, list("", "{apiVersion: v1, kind: Node, metadata: {name: a, labels: {acme.example/pool: acmepool}}}",
		`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: acmeweb}, spec: {scaleTargetRef: {kind: Deployment, name: acmeweb}, maxReplicas: 2}}`,
		`{apiVersion: apps/v1, kind: Deployment, metadata: {name: acmeweb, annotations: {acme.example/hpa-scale: '{"min":1,"max":77}'}}}`))
	var file strings.Builder
	check(t, s.Save(&file, flags, true))
	answers := answersOf(t, filled(t, mustRead(t, file.String())))
	if strings.Contains(file.String(), "acme") || !strings.Contains(answers, "platform: Custom") || !strings.Contains(answers, "source: Annotation") {
		t.Errorf("%s\ngives\n%s", &file, answers)
	}
}

// TestFormat1 reads a file that the first release with snapshots saved. It must never be written anew.
func TestFormat1(t *testing.T) {
	file, err := os.ReadFile(filepath.Join("testdata", "format-1.json"))
	check(t, err)
	s := mustRead(t, string(file))
	if !s.Time.Equal(fixture.FleetTime) || !slices.Equal(s.Flags.PoolLabels, []string{"acmetier"}) || s.Unread[model.InputBudgets].Why == "" {
		t.Errorf("the time is %s, the flags are %+v, and %s are unread", s.Time, s.Flags, gaps(s.Unread))
	}
	c := filled(t, s)
	if m := c.Member("acmenode-1"); m.Pool != "acmeburst" || m.Requested.CPU != 3000 || !m.RangedByHeadroom {
		t.Errorf("the node is %+v", m)
	}
	answers := answersOf(t, c)
	for _, fact := range []string{"maxSize: 9", "cidr: 10.250.0.0/23", "name: acmesale", "name: statefulset:acmedb", "source: Calico", "max: 7"} {
		if !strings.Contains(answers, fact) {
			t.Errorf("the answers lack %q", fact)
		}
	}
}

func TestInputOfALaterReleaseIsUnreadInAnOlderSnapshot(t *testing.T) {
	file := strings.Replace(saveText(t, wholeSnapshot(t), false), `"LimitRanges":`, `"Others":`, 1)
	if got := gaps(mustRead(t, file).Unread); got != "LimitRanges" {
		t.Errorf("%q are unread", got)
	}
}

// BenchmarkSnapshot reads 5,000 nodes and 150,000 pods of 1,500 workloads, and then lists the pools as the overview does.
func BenchmarkSnapshot(b *testing.B) {
	const nodes, workloads, replicas = 5_000, 1_500, 100
	config, s := configOf(b, DefaultFlags()), newSnapshot()
	s.Time = fixture.FleetTime
	add := func(name model.Input, o object) {
		check(b, s.add(&input{name: name}, o))
	}
	for i := range nodes {
		add(model.InputNodes, fixture.Node(fmt.Sprint("node-", i), fmt.Sprint("eks.amazonaws.com/nodegroup=pool-", i%20), fixture.PodCIDRs(fmt.Sprintf("10.%d.%d.0/24", i/256, i%256))))
	}
	for w := range workloads {
		d := fixture.Deployment(fmt.Sprint("team-", w%100), fmt.Sprint("app-", w), replicas, "cpu=100m,memory=256Mi", "")
		add(model.InputDeployments, d)
		add(model.InputHPAs, fixture.HPA(d.Namespace, d.Name, "Deployment/"+d.Name, 1, 2*replicas))
		for i := w * replicas; i < (w+1)*replicas; i++ {
			node := i % nodes
			add(model.InputPods, fixture.With(fixture.Replica(d, fmt.Sprint(d.Name, "-7d9f8c6b5d-", i), fmt.Sprint("node-", node)),
				fixture.Addresses(fmt.Sprintf("10.%d.%d.%d", node/256, node%256, 2+i/nodes))))
		}
	}
	file := saveText(b, s, false)
	read := func() *model.Cluster {
		c := model.NewCluster(config.Settings)
		mustRead(b, file).Fill(c)
		return c
	}
	b.Run("read", func(b *testing.B) {
		b.SetBytes(int64(len(file)))
		for b.Loop() {
			read()
		}
	})
	b.Run("overview", func(b *testing.B) {
		for b.Loop() {
			local := answer.NewLocal(read(), s.Time)
			for _, resource := range []string{"nodepools", "ipamranges", "scaleintents"} {
				_, err := local.List(b.Context(), resource, "")
				check(b, err)
			}
		}
	})
}
