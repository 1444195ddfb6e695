package upgrade_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/model/upgrade"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func TestBudgetOfTwentyFiveNodes(t *testing.T) {
	for text, want := range map[string]string{
		"2": "2", "40": "40", "1%": "1", "30%": "8", "100%": "25", "0": "3", "0%": "3",
		"": "must be", "-1": "must be", "101%": "must be", "2.5%": "must be", "two": "must be", "99999999999": "must be",
	} {
		strategy, err := upgrade.ParseStrategy(map[string]string{upgrade.StrategyAnnotation: "ADVANCEDrollingUpdate", upgrade.BudgetAnnotation: text})
		if got := fmt.Sprint(strategy.Budget.Of(25)); err == nil && got != want || err != nil && !strings.Contains(err.Error(), "and "+want) {
			t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
		}
	}
	if _, err := upgrade.ParseStrategy(map[string]string{upgrade.StrategyAnnotation: "Rolling"}); err == nil {
		t.Error("an unknown strategy was taken")
	}
}

func TestApprovalsAreForOneRevisionOfOneSet(t *testing.T) {
	till := upgrade.DaemonSet("shop", "till")
	written := upgrade.Approvals("staticpodset/till=a, daemonset/shop/till=a,\ndaemonset/shop/till-2=b")
	if !written.Has(till, "a") || written.Has(till, "b") || written.Has(upgrade.DaemonSet("other", "till"), "a") {
		t.Errorf("%q is misread", written)
	}
	for revision, want := range map[string]upgrade.Approvals{
		"c": "daemonset/shop/till-2=b,daemonset/shop/till=c,staticpodset/till=a", "": "daemonset/shop/till-2=b,staticpodset/till=a",
	} {
		if got := written.With(till, revision); got != want {
			t.Errorf("with %q it is %q, want %q", revision, got, want)
		}
	}
}

// If this fails after a change to Kubernetes' types, an upgrade of Headroom would restart every static pod.
func TestRevisionNeverChanges(t *testing.T) {
	set := &v1alpha1.StaticPodSet{}
	if err := yaml.UnmarshalStrict([]byte(`{metadata: {name: vip}, spec: {minReadySeconds: 3, template: {metadata: {namespace: kube-system, labels: {app: vip}},
  spec: {hostNetwork: true, volumes: [{name: v, hostPath: {path: /v}}], containers: [{name: vip, image: "vip:2", args: [a], env: [{name: A, value: b}],
    ports: [{containerPort: 80}], readinessProbe: {httpGet: {port: 80}}, securityContext: {privileged: true}, volumeMounts: [{name: v, mountPath: /v}]}]}}}}`), set); err != nil {
		t.Fatal(err)
	}
	if got := upgrade.Revision(set); got != "d63c6526a3" {
		t.Errorf("the revision is %s", got)
	}
}
