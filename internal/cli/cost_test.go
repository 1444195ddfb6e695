package cli

import (
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-dev/headroom/internal/testing/fakehost"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const (
	examplePrices = "../../examples/prices.csv"
	// pricesInEuros leaves out the spot pool and the GPUs, and has one type in capitals.
	pricesInEuros = `{apiVersion: v1, kind: ConfigMap, metadata: {name: headroom-prices, namespace: headroom-system},
  data: {mine.csv: "Type;Price;Deal\nm6i.large;0,10 €;secret\nM6I.XLARGE;0,20 €;\nr6i.xlarge;0,25 €;\nc6i.2xlarge;0,36 €;\n"}}`
)

func TestCostTables(t *testing.T) {
	// 3×0.10 + 42×0.20 + 24×0.28 + 29×0.15 + 6×1.35 is 27.87.
	const whole = "The cluster has 104 nodes, and costs $20,345 a month ($27.87/h)."
	priced := onExample + " --prices " + examplePrices
	runLine(t, "cost"+priced).has(t, 0, whole, "models 6 51% of 47.5 53% of 180Gi 6 of 6 0% $5,913 $0 0 -", "PodDisruptionBudget checkout allows no disruption", "!no price")
	runLine(t, "cost --by zones"+priced).has(t, 0, whole, "eu-west-1c 34 ")
	runLine(t, "cost --by node"+priced).has(t, 0, whole, "crunch-29 crunch eu-west-1b c6i.2xlarge (spot) 1% of 7.9 0% of 14Gi 99% $0.15/h $108 yes")
	runLine(t, "cost --by ns"+priced).has(t, 0, whole, "research 6 24 96Gi 6 $5,913 29%", "(idle) - - - - $")
	runLine(t, "cost"+onExample).has(t, 0, "models 6 51% of 47.5 53% of 180Gi 6 of 6 0% 0", "There is no price for 104 nodes: 42 m6i.xlarge, 29 c6i.2xlarge (spot)", "!$")
	runLine(t, "cost --by team"+onExample).has(t, 1, "--by namespace")
}

func TestPricesFlag(t *testing.T) {
	runAt(t, fixture.FleetTime, "type,price\na,1\na,2\nb,\n", "cost --prices -"+onExample).has(t, 1, "--prices -: row 3: a costs 2", "row 4: b has no price", "!Answering")
	runLine(t, "cost --prices missing.csv"+onExample).has(t, 1, "--prices: open missing.csv")
	runLine(t, "cost --prices - --snapshot -").has(t, 1, "cannot both read standard input")

	saved := filepath.Join(t.TempDir(), "priced.json")
	runLine(t, "snapshot "+saved+" --prices "+examplePrices+onExample).has(t, 0)
	runLine(t, "cost --snapshot "+saved).has(t, 0, "$27.87/h")
}

func TestClustersOwnPricesReachSnapshots(t *testing.T) {
	_, host := serveFleet(t, pricesInEuros)
	local := runLine(t, "cost --local"+host).has(t, 0, "(€14.70/h), not counting 35 nodes with no price", "€10,731+ 35", "29 c6i.2xlarge (spot), 6 g5.2xlarge")
	snapshot := runLine(t, "snapshot -"+host).has(t, 0, "!secret").stdout
	if diff := cmp.Diff(local.stdout, runAt(t, fixture.FleetTime, snapshot, "cost --snapshot -").stdout); diff != "" {
		t.Error(diff)
	}
	anonymous := runLine(t, "snapshot - --anonymize"+host).has(t, 0, "!xlarge", "!XLARGE").stdout
	amounts := func(o outcome) []string {
		return slices.Sorted(slices.Values(regexp.MustCompile(`€[\d,.]+`).FindAllString(o.stdout, -1)))
	}
	if diff := cmp.Diff(amounts(local), amounts(runAt(t, fixture.FleetTime, anonymous, "cost --snapshot -"))); diff != "" {
		t.Error(diff)
	}
	runLine(t, "cost --local --prices "+examplePrices+host).has(t, 0, "$27.87/h", "!€")
}

func TestBadOrForbiddenPricesAreNamedOnlyWhereTheyMatter(t *testing.T) {
	fake, host := serveFleet(t, strings.Replace(pricesInEuros, "0,25 €", "$0.25", 1), `{apiVersion: v1, kind: Namespace, metadata: {name: headroom-system}}`)
	const fault = "row 4: the price is in $, but row 2 has €"
	runLine(t, "cost --local"+host).has(t, 0, fault, "no price for 104 nodes")
	runAt(t, fixture.FleetTime, runLine(t, "snapshot -"+host).stdout, "cost --snapshot -").has(t, 0, fault)

	fake.Refuse(func(r fakehost.Request) int {
		return map[string]int{"headroom-system": http.StatusForbidden}[r.Namespace]
	})
	runLine(t, "cost --local"+host).has(t, 0, "The table of prices could not be read", "headroom-prices")
	runLine(t, "--local -o json"+host).has(t, 0, "!prices")
}

// TestManualOfCostsIsTrue runs each command that the page shows with its output.
func TestManualOfCostsIsTrue(t *testing.T) {
	t.Chdir("../..")
	examples := regexp.MustCompile("(?m)^\\$ kubectl headroom (.*)\n((?:[^$`].*\n|\n)*)").FindAllStringSubmatch(fileText(t, "docs/cost.md"), -1)
	if len(examples) == 0 {
		t.Error("the page shows no example")
	}
	for _, example := range examples {
		if diff := cmp.Diff(strings.TrimSpace(example[2]), strings.TrimSpace(runLine(t, example[1]).stdout)); diff != "" {
			t.Errorf("%s:\n%s", example[1], diff)
		}
	}
}
