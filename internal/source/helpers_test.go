package source

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/internal/testing/fakehost"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard()) // The reflectors' complaints about refusals are expected.
	os.Exit(m.Run())
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func configOf(t testing.TB, flags Flags) Config {
	t.Helper()
	config, err := flags.Parse()
	check(t, err)
	config.Namespace = install.Namespace
	return config
}

func serve(t *testing.T, objects []*unstructured.Unstructured) (*fakehost.Host, Lister) {
	t.Helper()
	host := fakehost.Start(objects)
	t.Cleanup(host.Stop)
	config := &rest.Config{Host: host.URL, QPS: -1}
	return host, Lister{Config: configOf(t, DefaultFlags()),
		Clients: Clients{kubernetes.NewForConfigOrDie(config), metadata.NewForConfigOrDie(config), dynamic.NewForConfigOrDie(config)}}
}

// objectsIn reads YAML documents.
func objectsIn(t testing.TB, text string) (objects []*unstructured.Unstructured) {
	t.Helper()
	for document := range strings.SplitSeq(text, "\n---\n") {
		object := &unstructured.Unstructured{}
		check(t, yaml.Unmarshal([]byte(document), object))
		objects = append(objects, object)
	}
	return objects
}

// everyInput is the fleet, and an object of each input that the fleet lacks.
func everyInput(t testing.TB) []*unstructured.Unstructured {
	t.Helper()
	return append(fixture.Fleet(), objectsIn(t, otherInputs(t))...)
}

// otherInputs returns, as YAML, objects of the kinds that the fleet lacks.
func otherInputs(t testing.TB) string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", "inputs", "*.yaml"))
	check(t, err)
	var files []string
	for _, path := range paths {
		text, err := os.ReadFile(path)
		check(t, err)
		files = append(files, string(text))
	}
	return strings.Join(files, "---\n")
}

// asList prints objects as "kubectl get -o json" does.
func asList(t testing.TB, objects []*unstructured.Unstructured) string {
	t.Helper()
	data, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
	check(t, err)
	return string(data)
}

func readText(t testing.TB, text string) (*Snapshot, error) {
	t.Helper()
	return Reader{Config: configOf(t, DefaultFlags()), Stdin: strings.NewReader(text)}.Read("-")
}

func mustRead(t testing.TB, text string) *Snapshot {
	t.Helper()
	s, err := readText(t, text)
	check(t, err)
	return s
}

func saveText(t testing.TB, s *Snapshot, anonymous bool) string {
	t.Helper()
	var file bytes.Buffer
	check(t, s.Save(&file, DefaultFlags(), anonymous))
	return file.String()
}

func filled(t testing.TB, s *Snapshot) *model.Cluster {
	t.Helper()
	flags := DefaultFlags()
	if s.Flags != nil {
		flags = *s.Flags
	}
	c := model.NewCluster(configOf(t, flags).Settings)
	s.Fill(c)
	return c
}

// answersOf returns all that Headroom says about a model, as YAML.
func answersOf(t testing.TB, c *model.Cluster) string {
	t.Helper()
	local := answer.NewLocal(c, fixture.FleetTime)
	var all []any
	for _, resource := range []string{"nodepools", "ipamallocations", "ipamranges", "scaleintents"} {
		list, err := local.List(t.Context(), resource, "")
		all = append(all, list, fmt.Sprint(err))
	}
	for _, pool := range slices.Sorted(maps.Keys(c.PoolNames())) {
		nodes, err := local.PoolNodes(t.Context(), pool)
		all = append(all, nodes, fmt.Sprint(err))
	}
	text, err := json.Marshal(all)
	check(t, err)
	// JSON leaves some control characters as they are, which YAML refuses to read.
	text, err = yaml.JSONToYAML(bytes.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, text))
	check(t, err)
	return string(text)
}

// gaps describes the unread inputs by name, with the namespace in which one was read after an @.
func gaps(unread model.Unread) string {
	var names []string
	for input, gap := range unread {
		names = append(names, strings.TrimSuffix(string(input)+"@"+gap.ReadIn, "@"))
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}
