package answer_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/source"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// A scene is a folder in testdata. Its cluster.yaml holds a whole cluster, and its want.yaml a list of takes.
type take struct {
	Name string `json:"name"`
	// Flags are the server's. The label "pool" names a node's pool.
	Flags []string `json:"flags"`
	// Add holds more objects. One replaces the cluster's of the same name.
	Add    []json.RawMessage `json:"add"`
	Unread []model.Input     `json:"unread"`
	// Ask is the question of the CapacityReview that Want calls "review".
	Ask v1alpha1.CapacityReviewSpec `json:"ask"`
	// Want maps "PLURAL/[NAMESPACE/]NAME TEMPLATE" to what that JSONPath template, or the shorthand for one, gives. "nodes/POOL" is the subresource.
	Want map[string]string `json:"want"`
}

var shorthands = map[string]string{
	"fit":        "{.status.fit.replicasNow} {.status.fit.replicasWithGrowth} {.status.fit.verdict} {.status.fit.limitedBy}",
	"notChecked": "{.status.fit.verdict}: {.status.fit.notChecked[*]}",
	"message":    `{.status.conditions[?(@.type=="MaxReplicasFit")].message}`,
	"outcome":    "{.status.verdict}{range .status.workloads[*]} {.name}:{.replicasWithGrowth}/{.replicas}:{.limitedBy}{end}{range .status.pools[*]} {.name}+{.nodesAdded}{end}",
	"remedies":   "{range .status.remedies[*]}{.kind} {.name} {.field} {.from}>{.to}; {end}{.status.withRemedies.verdict}",
	"cases":      "{range .status.cases[*]}{.name}:{.verdict}:{.podsShort}:{.nodesAdded} {end}",
	"blockers":   "{.status.verdict}{range .status.blockers[*]} {.pod}:{.reason}{end}",
	"scaleUp":    "{.status.scaleUp.pendingPods} {.status.scaleUp.nodesNeeded}",
	"size":       `{.status.size.min}..{.status.size.max} {.status.conditions[?(@.type=="SizeKnown")].reason}`,
	"verdicts":   "{range .items[*]}{.name}:{.removable}:{.blockers[*].reason} {end}",
	"blocks":     "{range .status.families[*]}{.family} {.blocks}={.allocated}+{.reserved}+{.free} {end}left {.status.nodesLeft}",
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestScenes(t *testing.T) {
	scenes, err := filepath.Glob("testdata/*/want.yaml")
	if len(scenes) == 0 {
		t.Fatal("there are no scenes: ", err)
	}
	for _, path := range scenes {
		text, err := os.ReadFile(path)
		check(t, err)
		var takes []take
		check(t, yaml.UnmarshalStrict(text, &takes))
		for _, take := range takes {
			t.Run(filepath.Base(filepath.Dir(path))+"/"+take.Name, func(t *testing.T) {
				if len(take.Want) == 0 {
					t.Fatal("the take wants nothing")
				}
				local := answer.NewLocal(take.stage(t, filepath.Dir(path)), now)
				for question, want := range take.Want {
					if got := take.lookUp(t, local, question); got != want {
						t.Errorf("%s is %q, want %q", question, got, want)
					}
				}
			})
		}
	}
}

func (take take) stage(t *testing.T, scene string) *model.Cluster {
	flags, set := source.DefaultFlags(), pflag.NewFlagSet(scene, pflag.ContinueOnError)
	flags.AddTo(func(string) *pflag.FlagSet { return set })
	check(t, set.Parse(append(take.Flags, "--pool-label=pool")))
	config, err := flags.Parse()
	check(t, err)
	config.Settings.Controllers = sets.New(model.ScaleIntentController)

	text, err := os.ReadFile(filepath.Join(scene, "cluster.yaml"))
	check(t, err)
	for _, object := range take.Add {
		text = fmt.Appendf(text, "\n---\n%s\n", object)
	}
	path := filepath.Join(t.TempDir(), "cluster.yaml")
	check(t, os.WriteFile(path, text, 0o600))
	c, err := source.ReadScene(path, config.Settings)
	check(t, err)
	for _, input := range take.Unread {
		c.SetUnread(input, model.Gap{Why: "forbidden"})
	}
	return c
}

func (take take) lookUp(t *testing.T, local *answer.Local, question string) string {
	ref, template, _ := strings.Cut(question, " ")
	plural, name, _ := strings.Cut(ref, "/")
	var found runtime.Object
	switch plural {
	case "review":
		review, err := local.Capacity(t.Context(), &v1alpha1.CapacityReview{Spec: take.Ask})
		if err != nil {
			_, cause, _ := strings.Cut(err.Error(), " is invalid: ")
			return cmp.Or(cause, err.Error())
		}
		found = review
	case "nodes":
		nodes, err := local.PoolNodes(t.Context(), name)
		check(t, err)
		found = nodes
	default:
		objects, err := local.List(t.Context(), plural, "")
		check(t, err)
		i := slices.IndexFunc(objects, func(o kinds.Object) bool { return path.Join(o.GetNamespace(), o.GetName()) == name })
		if i < 0 {
			return "<none>"
		}
		found = objects[i]
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(found)
	check(t, err)
	printer := jsonpath.New(ref).AllowMissingKeys(true)
	check(t, printer.Parse(cmp.Or(shorthands[template], template)))
	var out strings.Builder
	check(t, printer.Execute(&out, content))
	return strings.TrimSpace(out.String())
}
