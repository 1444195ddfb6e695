// Package noderecord puts a pool's labels, annotations and taints on a node, reversibly.
//
// What was added and what was overwritten is kept in an annotation on the node itself,
// and is written in the same request. So it cannot get out of step with the node, and
// a change can be undone after its declaration is gone.
package noderecord

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	strictjson "sigs.k8s.io/json"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Key is the annotation that holds the record.
const Key = "headroom.dev/pool-record"

const format = 1

// Marks are labels, annotations and taints.
type Marks struct {
	Labels, Annotations map[string]string
	Taints              []corev1.Taint
}

// Wanted returns what a pool's members are to carry.
func Wanted(spec *v1alpha1.NodePoolSpec) Marks {
	marks := Marks{spec.Labels, spec.Annotations, spec.Taints}
	if spec.Type != "" {
		marks.Labels = labels.Merge(spec.Labels, labels.Set{v1alpha1.LabelPoolType: string(spec.Type)})
	}
	return marks
}

// Empty reports whether there are no marks.
func (m Marks) Empty() bool { return len(m.Labels)+len(m.Annotations)+len(m.Taints) == 0 }

// Equal reports whether two nodes carry the same marks.
func (m Marks) Equal(other Marks) bool {
	return maps.Equal(m.Labels, other.Labels) && maps.Equal(m.Annotations, other.Annotations) && maps.Equal(taintValues(m.Taints), taintValues(other.Taints))
}

// Record says what Headroom has done to a node. It is stored, so every later release must read it.
type Record struct {
	Format      int     `json:"format"`
	Pool        string  `json:"pool"`
	Labels      entries `json:"labels,omitempty"`
	Annotations entries `json:"annotations,omitempty"`
	// Taints is by KEY:EFFECT.
	Taints entries `json:"taints,omitempty"`
}

type entries map[string]entry

type entry struct {
	Value string `json:"value"`
	// Was is what the node had before, or nil if it did not have the key.
	Was *string `json:"was,omitempty"`
}

// Read returns a node's record, which is blank if it has none.
func Read(annotations map[string]string) (Record, error) {
	var r Record
	text, present := annotations[Key]
	if !present {
		return r, nil
	}
	strictFaults, err := strictjson.UnmarshalStrict([]byte(text), &r)
	if err = errors.Join(append(strictFaults, err)...); err == nil && r.Format != format {
		err = fmt.Errorf("it has format %d, and this release reads format %d", r.Format, format)
	}
	// A node can write its own annotations, and must not get a role or a restricted label by that.
	for _, keys := range []entries{r.Labels, r.Annotations, r.Taints} {
		for key := range keys {
			if key, _, _ := strings.Cut(key, ":"); key != v1alpha1.LabelPoolType && platform.Reserved(key) != "" {
				err = fmt.Errorf("it names %q, which no pool can set", key)
			}
		}
	}
	if err != nil {
		return Record{}, fmt.Errorf("the annotation %s cannot be read: %s", Key, limits.Shorten(err.Error(), 200))
	}
	return r, nil
}

// OwnLabels returns a node's labels as they would be without its pool.
func (r Record) OwnLabels(current map[string]string) map[string]string {
	if len(r.Labels) == 0 {
		return current
	}
	own, _ := converge(current, r.Labels, nil)
	return own
}

// Apply returns the marks that a node must have to carry what its pool wants and nothing that is no longer wanted.
func (r Record) Apply(node Marks, pool string, wanted Marks) Marks {
	var out Marks
	next := Record{Format: format, Pool: pool}
	out.Labels, next.Labels = converge(node.Labels, r.Labels, wanted.Labels)
	out.Annotations, next.Annotations = converge(node.Annotations, r.Annotations, wanted.Annotations)
	var values map[string]string
	values, next.Taints = converge(taintValues(node.Taints), r.Taints, taintValues(wanted.Taints))
	out.Taints = rebuild(node.Taints, values)

	delete(out.Annotations, Key)
	if !wanted.Empty() {
		text, _ := json.Marshal(next) // It holds only strings.
		out.Annotations[Key] = string(text)
	}
	return out
}

// converge returns the values with the wanted ones in and the others undone, and the entries that undo that.
func converge(current map[string]string, before entries, wanted map[string]string) (map[string]string, entries) {
	values, after := labels.Merge(current, wanted), entries{}
	for key, e := range before {
		// A value that is not ours any more is someone else's, and stays.
		if _, still := wanted[key]; still || current[key] != e.Value && hasKey(current, key) {
			continue
		}
		delete(values, key)
		if e.Was != nil && hasKey(current, key) {
			values[key] = *e.Was
		}
	}
	for key, value := range wanted {
		e, recorded := before[key]
		if !recorded && hasKey(current, key) {
			e.Was = new(current[key])
		}
		after[key] = entry{value, e.Was}
	}
	return values, after
}

func hasKey(m map[string]string, key string) bool { _, ok := m[key]; return ok }

func taintID(t corev1.Taint) string { return t.Key + ":" + string(t.Effect) }

func taintValues(taints []corev1.Taint) map[string]string {
	values := make(map[string]string, len(taints))
	for _, taint := range taints {
		values[taintID(taint)] = taint.Value
	}
	return values
}

// rebuild keeps the order and times of the taints that stay.
func rebuild(current []corev1.Taint, values map[string]string) []corev1.Taint {
	var taints []corev1.Taint
	for _, taint := range current {
		if value, stays := values[taintID(taint)]; stays {
			taint.Value = value
			taints = append(taints, taint)
			delete(values, taintID(taint))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(values)) {
		key, effect, _ := strings.Cut(id, ":")
		taints = append(taints, corev1.Taint{Key: key, Value: values[id], Effect: corev1.TaintEffect(effect)})
	}
	return taints
}
