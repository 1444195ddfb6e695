package placement

import (
	"iter"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/model/shape"
)

// label is a key with its value. The zero label stands for any pod.
type label struct{ key, value string }

// anchorOf returns a label that every pod which a selector matches has.
func anchorOf(selector labels.Selector) label {
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if value, exact := selector.RequiresExactMatch(r.Key()); exact && !shape.IsOrdinalKey(r.Key()) {
			return label{r.Key(), value}
		}
	}
	return label{}
}

// labelsOf yields each of a pod's labels, and the zero label. Pods are filed under all
// of those and selectors under their anchor, so each side finds the other without a scan.
func labelsOf(set *labels.Set) iter.Seq[label] {
	return func(yield func(label) bool) {
		for key, value := range *set {
			if !yield(label{key, value}) {
				return
			}
		}
		yield(label{})
	}
}
