package noderecord_test

import (
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/headroom-dev/headroom/internal/model/limits"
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
			node = apply(t, node, wanted)
			if !node.Equal(apply(t, original, wanted)) || !node.Equal(apply(t, node, wanted)) {
				t.Fatalf("%v depends on what came before, or is not stable", node)
			}
		}
		node = apply(t, node, noderecord.Marks{})
		if !node.Equal(original) {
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

// FuzzRead holds that whatever a node writes in its own record, it gains no reserved label, and the next record can be read.
func FuzzRead(f *testing.F) {
	stored, err := os.ReadFile("testdata/format-1.json")
	if err != nil {
		f.Fatal(err)
	}
	const reserved = "node-restriction.kubernetes.io/pci"
	for _, seed := range []string{string(stored), "null", `{"format":1,"taints":{"a":{"value":"","was":"b"}}}`,
		`{"format":1,"labels":{"` + reserved + `":{"value":"no","was":"yes"}}}`, `{"format":1,"annotations":{"` + noderecord.Key + `":{}}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		node := noderecord.Marks{Labels: fixture.Pairs("rack=any," + reserved + "=no"), Annotations: map[string]string{noderecord.Key: text},
			Taints: []corev1.Taint{{Key: "dedicated", Value: "web", Effect: corev1.TaintEffectNoSchedule}}}
		if _, err := noderecord.Read(node.Annotations); err != nil {
			if !limits.Printable(err.Error()) || len(err.Error()) > 300 {
				t.Fatalf("the message is %q", err)
			}
			return
		}
		wanted := noderecord.Marks{Labels: fixture.Pairs("rack=r1")}
		once := apply(t, node, wanted)
		if once.Labels[reserved] != "no" || once.Labels["rack"] != "r1" || !once.Equal(apply(t, once, wanted)) {
			t.Fatalf("the node became %v", once)
		}
	})
}
