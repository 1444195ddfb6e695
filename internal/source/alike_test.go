package source

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-dev/headroom/internal/model"
)

// statefulSet prints a set's pods on one node, with their claims, volumes and attachments. Every other volume is in another zone.
func statefulSet(replicas int) string {
	objects := []string{"{apiVersion: v1, kind: Node, metadata: {name: acmenode}}"}
	for i := range replicas {
		for _, object := range []string{
			`{apiVersion: v1, kind: Pod, metadata: {name: acmedb-#, labels: {apps.kubernetes.io/pod-index: "#", statefulset.kubernetes.io/pod-name: acmedb-#},
				ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: acmedb, uid: u, controller: true}]},
				spec: {nodeName: acmenode, containers: [{name: c}], volumes: [{name: data, persistentVolumeClaim: {claimName: data-acmedb-#}}]}}`,
			`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-acmedb-#, creationTimestamp: "2026-01-01T00:00:0#Z"},
				spec: {volumeName: acmevolume-#}, status: {phase: Bound}}`,
			`{apiVersion: v1, kind: PersistentVolume, metadata: {name: acmevolume-#, labels: {topology.kubernetes.io/zone: zone-` + fmt.Sprint(i%2) + `}},
				spec: {claimRef: {namespace: default, name: data-acmedb-#}, csi: {driver: d, volumeHandle: acmedisk-#}}, status: {phase: Bound}}`,
			`{apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: a#}, spec: {nodeName: acmenode, source: {persistentVolumeName: acmevolume-#}}}`,
		} {
			objects = append(objects, strings.NewReplacer("#", fmt.Sprint(i), "\n", " ", "\t", "").Replace(object))
		}
	}
	return list("", objects...)
}

// storageOf follows each pod to its volume, in order of the pods' ordinals.
func storageOf(c *model.Cluster) (lines []string) {
	for node := range c.Members() {
		for _, pod := range node.Pods {
			claim := c.Catalog.Claims.Get(pod.Namespace, pod.ClaimNames()[0].Name)
			volume := c.Catalog.Volumes.Get("", claim.Volume)
			attached := c.Catalog.Attachments.Get(node.Name, volume.Name) != nil
			lines = append(lines, fmt.Sprintln(pod.Ordinal, pod.Name, claim.Name, claim.State, volume.Name, volume.Handle, volume.Zones, attached))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestSnapshotSavesWhatIsAlikeOnce(t *testing.T) {
	s := mustRead(t, statefulSet(6))
	file := saveText(t, s, false)
	if pods, others := strings.Count(file, `{"shape":`), strings.Count(file, `{"example":`); pods != 1 || others != 4 {
		t.Errorf("it holds %d whole pods and %d other examples, want 1, and a claim, an attachment and a volume for each zone:\n%s", pods, others, file)
	}
	want := storageOf(filled(t, s))
	if diff := cmp.Diff(want, storageOf(filled(t, mustRead(t, file)))); len(want) != 6 || diff != "" {
		t.Errorf("of %d pods, -saved +read:\n%s", len(want), diff)
	}

	anonymous := saveText(t, s, true)
	if got := storageOf(filled(t, mustRead(t, anonymous))); strings.Contains(anonymous, "acme") || strings.Count(strings.Join(got, ""), "true\n") != 6 {
		t.Errorf("%s\ngives %q", anonymous, got)
	}
}

func TestSnapshotWithTooFewOwnStringsIsDamaged(t *testing.T) {
	file := strings.Replace(saveText(t, mustRead(t, statefulSet(2)), false), `["data-acmedb-1","acmevolume-1"]`, `[]`, 1)
	if _, err := readText(t, file); err == nil || !strings.Contains(err.Error(), "damaged: PersistentVolumeClaims") {
		t.Errorf("the error is %v", err)
	}
}
