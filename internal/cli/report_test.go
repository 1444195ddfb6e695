package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-dev/headroom/internal/cli/brief"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const pricedExample = onExample + " --prices " + examplePrices

func TestReportHoldsTheAnswersOfWhatIf(t *testing.T) {
	var r brief.Report
	if err := json.Unmarshal([]byte(runLine(t, "report -o json"+pricedExample).has(t, 0).stdout), &r); err != nil {
		t.Fatal(err)
	}
	for flags, got := range map[string]v1alpha1.CapacityReviewStatus{"--at-max": r.Peak, "--lose zone=each": *r.ZoneLoss} {
		var want v1alpha1.CapacityReview
		if err := json.Unmarshal([]byte(runLine(t, "what-if -o json "+flags+pricedExample).stdout), &want); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want.Status, got); diff != "" {
			t.Errorf("%s:\n%s", flags, diff)
		}
	}
	for _, format := range []string{"text", "markdown", "html"} {
		runLine(t, "report -o "+format+pricedExample).has(t, 0, "104 nodes in 5 pools and 3 zones, as of 20 November 2026", "$20,345 a month", "Does not fit",
			"retail/storefront", "eu-west-1a", "allows no disruption", "The scheduler has no node for 1 pod.", "quota billing/compute")
	}
	runLine(t, "report -o pdf"+pricedExample).has(t, 1, "use text, markdown, html")
}

func TestReportOnLittle(t *testing.T) {
	fake, host := serveFleet(t)
	fake.Refuse(forbid("pods"))
	runLine(t, "report --local"+host).has(t, 0, "Cost Unknown", "Idle Unknown", "Could be saved Unknown", "Everything at its max Unknown",
		"Pending pods Unknown", "Not read: Pods", "!Nothing was left unchecked", "!No node could be removed")

	const oneNode = `{"apiVersion": "v1", "kind": "NodeList", "items": [{"metadata": {"name": "a"}, "status": {"allocatable": {"cpu": "4"}}}]}
{"apiVersion": "v1", "kind": "PodList", "items": []}`
	runAt(t, fixture.FleetTime, oneNode, "report --snapshot -").has(t, 0, "1 node in 1 pool and 0 zones", "No zones", "No pod is waiting", "1 with no instance type")
}

// hostileName has no space, and is markup for a browser, for Markdown and for a terminal.
const hostileName = `"></text></title><img/src=//127.0.0.1:1/x/onerror=document.title=1><script>document.title=1</script>[a](b)|@all**` + "`\x1b[2J\u202e"

// hostileReport has hostileName in its title and in a zone, beside a name that is too long for any screen.
func hostileReport(t *testing.T, format string) string {
	t.Helper()
	quotedName, err := json.Marshal(hostileName)
	if err != nil {
		t.Fatal(err)
	}
	snapshot := strings.NewReplacer(`"eu-west-1a"`, string(quotedName), "storefront", strings.Repeat("W", 200), "backend", strings.Repeat("W", 63)).Replace(fileText(t, exampleSnapshot))
	return runAt(t, fixture.FleetTime, snapshot, "report --snapshot - --prices "+examplePrices+" --title "+hostileName+" -o "+format).has(t, 0, "!\x1b", "!\u202e").stdout
}

// shownName is hostileName with what cannot be printed replaced.
var shownName = strings.NewReplacer("\x1b", "\ufffd", "\u202e", "\ufffd").Replace(hostileName)

func TestReportKeepsUsersTextAsText(t *testing.T) {
	if text := hostileReport(t, "text"); strings.Count(text, shownName) < 3 {
		t.Errorf("the name is not shown as it is:\n%s", text)
	}
	markdown := hostileReport(t, "markdown")
	for _, want := range []string{"# `` " + shownName + " ``\n", "| `` " + strings.ReplaceAll(shownName, "|", `\|`) + " `` | 35 |", `| \$20,345 a month |`} {
		if !strings.Contains(markdown, want) {
			t.Errorf("%q is not in:\n%s", want, markdown)
		}
	}
	for line := range strings.Lines(markdown) {
		for i, part := range strings.Split(line, "``") {
			if outsideCode := i%2 == 0; outsideCode && strings.ContainsAny(part, "<@[*") {
				t.Errorf("there is markup outside code in %q", line)
			}
		}
	}
}

func TestReportCutsLongTablesButNotTheirSums(t *testing.T) {
	var pods []string
	for _, name := range strings.Fields("a b c d e f g h") {
		pods = append(pods, "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: "+name+"}, spec: {nodeName: platform-01}}")
	}
	_, host := serveFleet(t, pods...)
	runLine(t, "report --local --prices "+examplePrices+host).has(t, 0, "and 3 more (idle) - - - - $5,039 25% Total 419 ")
}
