package cli

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	testingclock "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/testing/fakehost"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

var updateExample = flag.Bool("update", false, "Save examples/snapshot.json anew.")

const exampleSnapshot = "../../examples/snapshot.json"

// outcome is what a command line printed, and its exit code.
type outcome struct {
	stdout, stderr string
	code           int
}

// runAt runs a command line with no kubeconfig. No argument in it holds a space.
func runAt(t *testing.T, now time.Time, stdin, line string) outcome {
	t.Helper()
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	var stdout, stderr bytes.Buffer
	code := run(strings.Fields("kubectl-headroom "+line), genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: &stdout, ErrOut: &stderr}, testingclock.NewFakeClock(now))
	return outcome{stdout.String(), stderr.String(), code}
}

func runLine(t *testing.T, line string) outcome {
	t.Helper()
	return runAt(t, fixture.FleetTime, "", line)
}

// has checks the exit code, and that the output holds each phrase, or lacks it if it starts with "!". Any run of white space counts as one space.
func (o outcome) has(t *testing.T, code int, phrases ...string) outcome {
	t.Helper()
	if o.code != code {
		t.Errorf("the exit code is %d, want %d:\n%s%s", o.code, code, o.stdout, o.stderr)
	}
	for _, phrase := range phrases {
		if text, lacks := strings.CutPrefix(phrase, "!"); strings.Contains(strings.Join(strings.Fields(o.stdout+o.stderr), " "), text) == lacks {
			t.Errorf("%q does not hold for:\n%s%s", phrase, o.stdout, o.stderr)
		}
	}
	return o
}

// serveFleet returns a host with no Headroom, and the flag that points at it.
func serveFleet(t *testing.T, more ...string) (*fakehost.Host, string) {
	t.Helper()
	objects := fixture.Fleet()
	for _, manifest := range more {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(manifest), object); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, object)
	}
	host := fakehost.Start(objects)
	t.Cleanup(host.Stop)
	return host, " --server=" + host.URL
}

func forbid(resources ...string) func(fakehost.Request) int {
	return func(r fakehost.Request) int {
		return map[bool]int{true: http.StatusForbidden}[slices.Contains(resources, r.Resource)]
	}
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestExampleIsASnapshotOfTheFleet(t *testing.T) {
	_, host := serveFleet(t)
	if *updateExample {
		runLine(t, "snapshot "+exampleSnapshot+host).has(t, 0)
	}
	if runLine(t, "snapshot -"+host).has(t, 0).stdout != fileText(t, exampleSnapshot) {
		t.Error(`examples/snapshot.json is out of date; run "go test ./internal/cli -run TestExample -update"`)
	}
}

// TestManualIsTrue runs each command on the example that the README or the plugin's page shows with its output.
func TestManualIsTrue(t *testing.T) {
	t.Chdir("../..")
	shown := regexp.MustCompile("(?m)^\\$ (?:go run ./cmd/kubectl-headroom|kubectl headroom) (.*--snapshot examples/snapshot.json.*)\n((?:[^$`].*\n|\n)*)")
	age, padding := regexp.MustCompile(`that is \w+ old`), regexp.MustCompile(`(?m) +$`)
	for _, page := range []string{"README.md", "docs/plugin.md", "docs/what-if.md"} {
		examples := shown.FindAllStringSubmatch(fileText(t, page), -1)
		if len(examples) == 0 {
			t.Errorf("%s shows no example", page)
		}
		for _, example := range examples {
			o := runLine(t, example[1])
			got := padding.ReplaceAllString(o.stdout, "")
			if age.MatchString(example[2]) {
				got = age.ReplaceAllString(o.stderr, age.FindString(example[2])) + got
			}
			if diff := cmp.Diff(strings.TrimSpace(example[2]), strings.TrimSpace(got)); diff != "" {
				t.Errorf("%s: %s:\n%s", page, example[1], diff)
			}
		}
	}
}

var readingCommands = []string{"", "get pools", "get ipam", "get ipamranges", "get intents -A", "get nodes", "why intent checkout -n billing",
	"why node crunch-29", "why pod inference-007 -n research", "fit --all-at-max", "what-if --at-max --lose zone=each", "history checkout -n billing", "annotations", "export"}

func TestEveryReadingCommandWorksFromEverySource(t *testing.T) {
	fake, host := serveFleet(t)
	for _, command := range readingCommands {
		fallback, local := runLine(t, command+host), runLine(t, command+" --local"+host)
		snapshot := runAt(t, fixture.FleetTime.Add(50*time.Hour), "", command+" --snapshot "+exampleSnapshot)
		if local.code == 1 || local.stdout == "" || fallback.stdout != local.stdout || snapshot.stdout != local.stdout {
			t.Errorf("%q gives\n%+v\n%+v\n%+v", command, fallback, local, snapshot)
		}
		if want := "Headroom is not installed in this cluster, so the answer is computed locally.\n"; fallback.stderr != want || local.stderr != "" {
			t.Errorf("%q says %q, and %q with --local", command, fallback.stderr, local.stderr)
		}
		snapshot.has(t, local.code, "snapshot that is 2d2h old, taken at 2026-11-20T09:00:00Z")
		if o := runLine(t, command+" -o json --snapshot "+exampleSnapshot); !json.Valid([]byte(o.stdout)) {
			t.Errorf("%q with -o json gives %+v", command, o)
		}
	}
	for _, request := range fake.Requests() {
		if request.Verb != "get" && request.Verb != "list" {
			t.Errorf("there was the request %+v", request)
		}
	}
}

func TestCommandsOnTheExample(t *testing.T) {
	for line, want := range map[string]struct {
		code    int
		phrases []string
	}{
		"get pools":                                               {0, []string{"frontend 42/42 20..120 148/165 (90%)", "!PLATFORM"}},
		"get pool/crunch -o wide":                                 {0, []string{"PLATFORM", "EKS", "!frontend"}},
		"get pools crunch models -o yaml":                         {0, []string{"kind: NodePoolList", "name: models", "!frontend"}},
		"get pools crunch -o json":                                {0, []string{`"kind": "NodePool"`, "!NodePoolList"}},
		"get pools nope":                                          {1, []string{`"nope" not found`}},
		"get ipam -l headroom.dev/pool=models --no-headers":       {0, []string{"models-06 models Allocated 10.244.103.0/24 2/253", "!NAME", "!crunch"}},
		"get intents":                                             {0, []string{"No resources found in the namespace default"}},
		"get intents -n billing":                                  {0, []string{"checkout 24 120 48 80/120", "!storefront"}},
		"get intents -A":                                          {0, []string{"NAMESPACE NAME", "retail storefront"}},
		"get intents deploy/catalog -n retail":                    {0, []string{"catalog 18 60"}},
		"get nodes models platform-01":                            {0, []string{"models-01 models 3.81 13.9Gi 2/58", "platform-01", "!platform-02"}},
		"get nodes -l node.kubernetes.io/instance-type=m6i.large": {0, []string{"platform-03", "!crunch"}},
		"get nodes nope":                                          {1, []string{"no node or pool nope"}},
		"get pods":                                                {1, []string{"use pools, ipam", "!Answering"}},
		"get pools -l a=(":                                        {1, []string{"--selector"}},
		"get pools --pool-label=topology.kubernetes.io/zone":      {0, []string{"eu-west-1a 35/35"}},
		"get ipamranges --cluster-cidr=10.244.0.0/16":             {0, []string{"10.244.0.0/16", "152"}},
		"get pools --cluster-cidr=10":                             {1, []string{"--cluster-cidr"}},
		"annotations --annotation-prefix=acme.example":            {1, []string{"holds only the annotations under headroom.dev"}},
		"why pod storefront-001 -n retail":                        {0, []string{"on node frontend-01"}},
		"why pod nope":                                            {1, []string{"no unfinished pod nope"}},
		"why node nope":                                           {1, []string{"there is no node nope"}},
		"fit --all-at-max -n media":                               {0, []string{"transcode FitsWithGrowth"}},
		"fit --all-at-max -n billing":                             {2, []string{"checkout DoesNotFit 80 of 120"}},
		"scale web --max 3":                                       {1, []string{"neither --local nor --snapshot"}},
		"undo web":                                                {1, []string{"neither --local nor --snapshot"}},
		"uninstall":                                               {1, []string{"neither --local nor --snapshot"}},
		"--local":                                                 {1, []string{"give only one"}},
	} {
		t.Run(line, func(t *testing.T) { runLine(t, line+" --snapshot "+exampleSnapshot).has(t, want.code, want.phrases...) })
	}
}

func TestMissingRightsAreNamedAndNeverReadAsZero(t *testing.T) {
	fake, host := serveFleet(t)
	fake.Refuse(forbid("pods"))
	for _, command := range []string{"", "get pools -o wide", "get nodes", "get ipam"} {
		runLine(t, command+host).has(t, 0, "<unknown>", "needs the right to list pods in all namespaces", "!0%", "! 0/")
	}
	runLine(t, "fit --all-at-max -n media"+host).has(t, 3)
	runLine(t, "why pod inference-007 -n research"+host).has(t, 1, "Pods (forbidden")

	fake.Refuse(forbid("horizontalpodautoscalers"))
	runLine(t, "fit --all-at-max"+host).has(t, 3, "Not checked: HorizontalPodAutoscalers (forbidden")
	runLine(t, "get intents -A"+host).has(t, 1, "!No resources")

	fake.Refuse(func(r fakehost.Request) int {
		return map[bool]int{false: http.StatusForbidden}[r.Resource == "" || r.Namespace == "media" || r.Name == "media"]
	})
	runLine(t, "-n media"+host).has(t, 0, "pools and pod ranges: they could not be read", "intent media/transcode", "Pods outside media")
	runLine(t, "get pools"+host).has(t, 1, "needs the right to list nodes")
}

func TestInstalledFlagsHoldWhileTheServerIsDown(t *testing.T) {
	fake, host := serveFleet(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: headroom, namespace: headroom-system},
  spec: {template: {spec: {containers: [{args: [--secure-port, "8443", --pool-label=topology.kubernetes.io/zone, -v=2]}]}}}}`)
	asked := false
	fake.Refuse(func(fakehost.Request) int {
		first := !asked
		asked = true
		return map[bool]int{true: http.StatusServiceUnavailable}[first]
	})
	runLine(t, "get pools"+host).has(t, 0, "installed but does not answer", "eu-west-1a")
	runLine(t, "get pools --local --pool-label=node.kubernetes.io/instance-type"+host).has(t, 0, "m6i.large", "!eu-west-1a")
}

func TestSnapshotKeepsItsFlagsAndItsTime(t *testing.T) {
	const windowed = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: default, annotations: {
  v2.headroom.dev/hpa-scale: '{"min":1,"max":2,"schedules":[{"name":"morning","start":"08:00","end":"10:00","timeZone":"UTC","max":5}]}'}}}`
	_, host := serveFleet(t, windowed)
	file := runLine(t, "snapshot - --pool-label=topology.kubernetes.io/zone"+host).has(t, 0).stdout
	evening := fixture.FleetTime.Add(10 * time.Hour)
	runAt(t, evening, file, "get pools --snapshot -").has(t, 0, "eu-west-1a", "10h old")
	runAt(t, evening, file, "get intents -o yaml --snapshot -").has(t, 0, "activeSchedule: morning")
	runAt(t, evening, file, "fit -f - --snapshot -").has(t, 1, "both be standard input")
}

func TestFailedSaveKeepsTheOlderFile(t *testing.T) {
	fake, host := serveFleet(t)
	dir := t.TempDir()
	path := filepath.Join(dir, "cluster.json")
	runLine(t, "snapshot "+path+host).has(t, 0, "Saved")
	older := fileText(t, path)
	fake.Refuse(forbid("nodes", "pods"))
	runLine(t, "snapshot "+path+host).has(t, 1, "nothing was saved")
	fake.Stop()
	runLine(t, "snapshot "+path+host).has(t, 1, "connection refused")
	if left, _ := os.ReadDir(dir); fileText(t, path) != older || len(left) != 1 {
		t.Errorf("the folder holds %v, or the file has changed", left)
	}
	runLine(t, "snapshot "+filepath.Join(dir, "no", "such.json")+host).has(t, 1, "cannot write")

	runLine(t, "snapshot "+path+" --anonymize -o json --snapshot "+path).has(t, 0, `"anonymized": true`)
	runLine(t, "fit --all-at-max --snapshot "+path).has(t, 2, "80 of 120 fit", "!checkout")
}

func TestDumpSaysWhatItLacks(t *testing.T) {
	var dump strings.Builder
	for _, object := range fixture.Fleet() {
		if slices.Contains([]string{"Node", "Pod", "Deployment", "HorizontalPodAutoscaler"}, object.GetKind()) {
			text, _ := yaml.Marshal(object)
			fmt.Fprintf(&dump, "---\n%s", text)
		}
	}
	later := fixture.FleetTime.Add(time.Hour)
	runAt(t, later, dump.String(), "--snapshot -").has(t, 0, "frontend 42 ███████████░ 90%", "at most 60m old", "/api/v1/resourcequotas", "!Karpenter")
	runAt(t, later, dump.String(), "fit --all-at-max -n billing --snapshot -").has(t, 3, "ResourceQuotas (not in the file")
}

func TestProgressLeavesNothingBehind(t *testing.T) {
	clock, p := testingclock.NewFakeClock(fixture.FleetTime), &progress{done: make(chan struct{})}
	ticker, written := clock.NewTicker(progressEvery), make(lineWriter)
	p.count()
	go p.show(written, "Reading", ticker)
	clock.Step(progressEvery)
	shown := <-written
	p.stop()
	if erased := <-written; shown != "\rReading: 1 objects" || erased != "\r"+strings.Repeat(" ", len(shown)-1)+"\r" {
		t.Errorf("it wrote %q and %q", shown, erased)
	}
}

type lineWriter chan string

func (w lineWriter) Write(text []byte) (int, error) {
	w <- string(text)
	return len(text), nil
}
