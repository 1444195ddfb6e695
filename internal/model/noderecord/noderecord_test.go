package noderecord_test

import (
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/headroom-dev/headroom/internal/model/noderecord"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

type fataler interface{ Fatal(...any) }

func apply(t fataler, node, wanted noderecord.Marks) noderecord.Marks {
	record, err := noderecord.Read(node.Annotations)
	if err != nil {
		t.Fatal(err)
	}
	return record.Apply(node, "web", wanted)
}

func TestAnySeriesOfSpecsLeavesNoTrace(t *testing.T) {
	pairs := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c"}), rapid.SampledFrom([]string{"", "1", "2"}))
	marks := rapid.Custom(func(t *rapid.T) noderecord.Marks {
		m := noderecord.Marks{Labels: pairs.Draw(t, "labels"), Annotations: pairs.Draw(t, "annotations")}
		for _, effect := range []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute} {
			for key, value := range pairs.Draw(t, "taints") {
				m.Taints = append(m.Taints, corev1.Taint{Key: key, Value: value, Effect: effect})
			}
		}
		return m
	})
	rapid.Check(t, func(t *rapid.T) {
		original := marks.Draw(t, "node")
		node := original
		for _, wanted := range rapid.SliceOfN(marks, 1, 4).Draw(t, "specs") {
			if node = apply(t, node, wanted); !node.Equal(apply(t, original, wanted)) || !node.Equal(apply(t, node, wanted)) {
				t.Fatalf("%v depends on what came before, or is not stable", node)
			}
		}
		if node = apply(t, node, noderecord.Marks{}); !node.Equal(original) {
			t.Fatalf("the node ends as %v, want %v", node, original)
		}
	})
}

func TestFormat1(t *testing.T) {
	stored, err := os.ReadFile("testdata/format-1.json")
	if err != nil {
		t.Fatal(err)
	}
	taint := func(value string) []corev1.Taint {
		return []corev1.Taint{{Key: "dedicated", Value: value, Effect: corev1.TaintEffectNoSchedule}}
	}
	got := apply(t, noderecord.Marks{Labels: fixture.Pairs("rack=any,tier=edited"), Taints: taint("web"),
		Annotations: map[string]string{"owner": "shop", noderecord.Key: string(stored)}}, noderecord.Marks{})
	if want := (noderecord.Marks{Labels: fixture.Pairs("rack=r7,tier=edited"), Taints: taint("")}); !got.Equal(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBadRecordsAreRefused(t *testing.T) {
	for _, text := range []string{"", "{", `{"format":2}`, `{"format":1,"labels":{"node-restriction.kubernetes.io/pci":{"value":"","was":"true"}}}`} {
		if _, err := noderecord.Read(map[string]string{noderecord.Key: text}); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
