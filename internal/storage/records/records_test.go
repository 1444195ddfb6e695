package records

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rewrite reads a record, and returns it as this release would store it.
func rewrite[T any](stored *corev1.ConfigMap) (*corev1.ConfigMap, error) {
	table := stored.Labels[Label]
	value, err := decode[T](table, stored)
	if err != nil {
		return nil, err
	}
	key, _ := keyOf(table, stored)
	return encode(nil, table, key, value)
}

// fixtures returns the ConfigMaps that releases have stored, as YAML.
func fixtures(t testing.TB) (documents []string) {
	for _, name := range []string{"format-1", "format-1-events", "format-1-poolsets", "format-1-staticpodsets"} {
		text, err := os.ReadFile("testdata/" + name + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		documents = append(documents, strings.Split(string(text), "---\n")[1:]...)
	}
	return documents
}

func TestFormat1OpensWhole(t *testing.T) {
	tables := map[string]func(*corev1.ConfigMap) (*corev1.ConfigMap, error){
		"staticpodset": rewrite[model.Declaration[v1alpha1.StaticPodSet]],

		"scaleintent": rewrite[model.Declaration[v1alpha1.ScaleIntent]], "nodepool": rewrite[model.Declaration[v1alpha1.NodePool]],
		"ipamrange": rewrite[model.Declaration[v1alpha1.IPAMRange]], "baseline": rewrite[model.IntentState], "scaling": rewrite[model.ScalingState],
		"scaleevent": rewrite[model.Declaration[v1alpha1.ScaleEvent]],
		"poolset":    rewrite[model.Declaration[v1alpha1.PoolSet]],
	}
	unproved := sets.KeySet(tables)
	for _, document := range fixtures(t) {
		var stored corev1.ConfigMap
		check(t, yaml.UnmarshalStrict([]byte(document), &stored))
		again, err := tables[stored.Labels[Label]](&stored)
		check(t, err)
		var want, got map[string]any
		check(t, errors.Join(json.Unmarshal([]byte(stored.Data["value"]), &want), json.Unmarshal([]byte(again.Data["value"]), &got)))
		if diff := cmp.Diff(want, got); diff != "" || again.Name != stored.Name {
			t.Errorf("%s became %s (-want +got):\n%s", stored.Name, again.Name, diff)
		}
		unproved.Delete(stored.Labels[Label])
	}
	if len(unproved) > 0 {
		t.Errorf("%d tables have no fixture", len(unproved))
	}
}

type counter struct {
	N    int    `json:"n"`
	Text string `json:"text,omitempty"`
}

var key = types.NamespacedName{Namespace: "shop", Name: "statefulset:db"}

// tableOver returns a table that has not yet seen the one record that the host has.
func tableOver(t *testing.T, change map[string]string) (*Table[counter], *fake.Clientset, func() string) {
	t.Helper()
	stored, err := encode(nil, "count", key, &counter{N: 1})
	check(t, err)
	for field, value := range change {
		stored.Data[field] = value
	}
	host := fake.NewClientset(stored)
	return NewTable("count", host.CoreV1().ConfigMaps(""), func(types.NamespacedName, *counter, string) {}), host, func() string {
		live, err := host.CoreV1().ConfigMaps("").Get(t.Context(), stored.Name, metav1.GetOptions{})
		check(t, err)
		return live.Data["value"]
	}
}

func increment(current *counter, save Save[counter]) error {
	if current == nil {
		return save(&counter{N: 1})
	}
	return save(&counter{N: current.N + 1})
}

func TestEditStartsAgainFromAnOutsideWrite(t *testing.T) {
	table, _, value := tableOver(t, nil)
	check(t, table.Edit(t.Context(), key, increment))
	if value() != `{"n":2}` {
		t.Errorf("the record holds %s, want a count of 2", value())
	}
}

func TestUnreadableRecordIsNeverOverwritten(t *testing.T) {
	for why, change := range map[string]map[string]string{
		`format "2"`: {"format": "2"}, `unknown field "later"`: {"value": `{"n":1,"later":true}`}, "has no value": {"value": "null"},
		"unexpected end": {"value": `{"n":`}, "does not match its name": {"key": "shop/other"},
	} {
		table, _, value := tableOver(t, change)
		before := value()
		err := table.Edit(t.Context(), key, increment)
		if _, unreadable := errors.AsType[*UnreadableError](err); !unreadable || !strings.Contains(err.Error(), why) || value() != before {
			t.Errorf("%s: the error is %v, and the record went from %s to %s", why, err, before, value())
		}
	}
}

func TestFailedSaveChangesNothing(t *testing.T) {
	table, host, value := tableOver(t, nil)
	if err := table.Edit(t.Context(), key, func(_ *counter, save Save[counter]) error {
		return save(&counter{Text: strings.Repeat("x", MaxBytes)})
	}); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a large value gave %v", err)
	}
	host.PrependReactor("update", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, errors.New("full") })
	if table.Edit(t.Context(), key, increment) == nil {
		t.Error("a write that the host refused was acknowledged")
	}
	check(t, table.Edit(t.Context(), key, func(current *counter, _ Save[counter]) error {
		if current.N != 1 || value() != `{"n":1}` {
			t.Errorf("the table has %v and the host %s, want a count of 1 in both", current, value())
		}
		return nil
	}))
}
