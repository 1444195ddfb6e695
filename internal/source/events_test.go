package source

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func TestSnapshotsKeepEventsStandInsAndScaledObjects(t *testing.T) {
	dump := mustRead(t, list("",
		`{apiVersion: v1, kind: Node, metadata: {name: a}}`,
		`{apiVersion: apps/v1, kind: Deployment, metadata: {name: acmeweb, labels: {acmetier: acmefront}}}`,
		`{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: acmeso}, spec: {scaleTargetRef: {name: acmeweb}, minReplicaCount: 3, maxReplicaCount: 7}}`,
		`{apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {name: acmechart}, spec: {targetRef: {kind: Deployment, name: acmeweb}, maxReplicas: 7},
			status: {scaledObject: acmeso, minReplicas: 3, maxReplicas: 7, baseline: {minReplicas: 3, maxReplicas: 5}}}`,
		`{apiVersion: headroom.dev/v1alpha1, kind: ScaleEvent, metadata: {name: acmesale}, spec: {start: "2090-01-01T00:00:00Z", end: "2090-01-02T00:00:00Z",
			selector: {matchExpressions: [{key: acmetier, operator: In, values: [acmefront]}]}, minReplicas: 4, maxReplicas: "300%"}}`))
	anonymous := saveText(t, dump, true)
	if strings.Contains(anonymous, "acme") || !strings.Contains(anonymous, `"hpa":"scaledobject/`) {
		t.Errorf("the anonymous snapshot is %s", anonymous)
	}
	for name, s := range map[string]*Snapshot{"the dump": dump, "saved": mustRead(t, saveText(t, dump, false)), "anonymous": mustRead(t, anonymous)} {
		events, err := answer.NewLocal(filled(t, s), fixture.FleetTime).List(t.Context(), "scaleevents", "")
		check(t, err)
		var got []string
		for _, event := range events {
			for _, w := range event.(*v1alpha1.ScaleEvent).Status.Workloads {
				got = append(got, fmt.Sprint(w.Before, " to ", w.After, w.Reason))
			}
		}
		if len(got) != 1 || got[0] != "3..7 to 4..21" {
			t.Errorf("%s gives %q", name, got)
		}
	}
}
