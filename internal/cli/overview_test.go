package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestOverviewShowsWhatIsStuckDownAndUnknown(t *testing.T) {
	_, host := serveFleet(t,
		nodeIn("down-1", "topology.kubernetes.io/zone: eu-west-1b", "", "False"), nodeIn("down-2", "", "", "Unknown"),
		podIn("retail", "giant", "", "", "cpu: 900", unschedulable),
		`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {namespace: retail, name: lost},
		  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: lost}, maxReplicas: 3}}`)
	runLine(t, "--local"+host).has(t, 0, "no node and no pool can take 1 pending pod", "pod retail/giant", "zone eu-west-1b: 1 of 36 nodes not ready",
		"nodes with no zone: 1 of 1 node not ready", "whether 1 of 6 intents fit", "intent retail/lost: the workload's pods")
	var o overview
	if err := json.Unmarshal([]byte(runLine(t, "-o json --local"+host).stdout), &o); err != nil || o.Unplaceable.Pods != 1 || len(o.NotReady) != 2 || len(o.Unknowns.Causes) != 1 {
		t.Errorf("the JSON gives %v and %+v, %+v, %+v", err, o.Unplaceable, o.NotReady, o.Unknowns)
	}
}

func TestOverviewOfManyWorkloadsIsShort(t *testing.T) {
	var objects []string
	for i := range mostRisks + 5 {
		name := fmt.Sprint("app-", i)
		objects = append(objects, deploymentYAML(name, 0, "1"), hpaYAML(name, 9))
	}
	fake, host := serveObjects(t, objects...)
	if o := runLine(t, "--local"+host).has(t, 0, "and 5 more;"); strings.Count(o.stdout, "4 of 9 fit") != mostRisks {
		t.Errorf("it does not show %d risks:\n%s", mostRisks, o.stdout)
	}
	fake.Refuse(forbid("resourcequotas"))
	runLine(t, "--local"+host).has(t, 0, "ResourceQuotas", "!intent default/app-1: could not read")
}
