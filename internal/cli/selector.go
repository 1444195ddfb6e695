package cli

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// parseLabelSelector reads a selector as kubectl does. metav1.ParseToLabelSelector refuses "!=", and keeps only one of two values for a key.
func parseLabelSelector(text string) (*metav1.LabelSelector, error) {
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return nil, err
	}
	selector := &metav1.LabelSelector{}
	for _, r := range requirements {
		operator, known := map[selection.Operator]metav1.LabelSelectorOperator{
			selection.Equals: metav1.LabelSelectorOpIn, selection.DoubleEquals: metav1.LabelSelectorOpIn, selection.In: metav1.LabelSelectorOpIn,
			selection.NotEquals: metav1.LabelSelectorOpNotIn, selection.NotIn: metav1.LabelSelectorOpNotIn,
			selection.Exists: metav1.LabelSelectorOpExists, selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
		}[r.Operator()]
		values := r.ValuesUnsorted()
		switch _, taken := selector.MatchLabels[r.Key()]; {
		case !known:
			return nil, fmt.Errorf("%s compares numbers, which a selector here cannot; use =, !=, in or notin", r.String())
		case operator == metav1.LabelSelectorOpIn && len(values) == 1 && !taken:
			metav1.AddLabelToSelector(selector, r.Key(), values[0])
		default:
			selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: r.Key(), Operator: operator, Values: values})
		}
	}
	return selector, nil
}
