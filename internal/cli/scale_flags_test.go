package cli

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// There is no cluster here, so each of these is refused before one is asked.
func TestScaleAndUndoRefuseBadFlags(t *testing.T) {
	for line, want := range map[string]string{
		"scale --min 2":                                        "say what to scale",
		"scale web --all --min 2":                              "not both",
		"scale --all -l a=b --min 2 --for 1h":                  "[all selector]",
		"scale web --min 2 --start +1h":                        "give -l",
		"scale --all --min 2x":                                 "needs an end",
		"scale --all --for 1h":                                 "needs --min, --max or both",
		"scale --all --min 2x --for 1h --until 22:00":          "[for until]",
		"scale --all --min 2x --for 1h --capacity-policy Hold": "is for one workload",
		"scale --selector= --min 2x --for 1h":                  "--selector is empty",
		"scale -l a>1 --min 2x --for 1h":                       "a>1 compares numbers",
		"scale -l a=(b --min 2x --for 1h":                      "--selector:",
		"scale --all --min twice --for 1h":                     "such as 2x, 1.5x or 150%",
		"scale --all --min 1.005x --for 1h":                    "whole percentage",
		"scale --all --min 0x --for 1h":                        "whole percentage",
		"scale --all --min 2x --start soon --for 1h":           "--start: write a time",
		"scale --all --min 2x --start 2001-01-01 --for 1h":     "has passed",
		"scale --all --min 2x --start 2099-01-02 --until +1h":  "not after the start",
		"scale web --min 2 --until 2001-01-01T00:00:00Z":       "has passed",
		"undo":                           "say what to undo",
		"undo web --event sale":          "say what to undo",
		"undo web -A":                    "-A goes with --event",
		"undo web --end --to-revision 2": "[end to-revision]",
	} {
		runLine(t, line).has(t, 1, want)
	}
}

func TestBoundFlag(t *testing.T) {
	for text, want := range map[string]string{"7": "7", "0": "0", "2x": "200%", "2X": "200%", "1.1x": "110%", ".5x": "50%", "1.15x": "115%", "150%": "150%"} {
		var b boundFlag
		if err := b.Set(text); err != nil || b.String() != want {
			t.Errorf("%s gives %s, %v, want %s", text, &b, err, want)
		}
	}
}

func TestSelectorPicksWhatKubectlWould(t *testing.T) {
	sets := []labels.Set{{}, {"a": "1"}, {"a": "2"}, {"a": "1", "b": "1"}, {"b": "2"}, {"a": ""}}
	for _, text := range []string{"", "a=1", "a==1,b", "a!=1", "a in (1,2),!b", "a notin (2)", "a=1,a=2", "a="} {
		want, err := labels.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		selector, err := parseLabelSelector(text)
		if err != nil {
			t.Fatal(err)
		}
		got, err := metav1.LabelSelectorAsSelector(selector)
		if err != nil {
			t.Fatal(err)
		}
		for _, set := range sets {
			if got.Matches(set) != want.Matches(set) {
				t.Errorf("%q becomes %q, which differs on %v", text, got, set)
			}
		}
	}
}
