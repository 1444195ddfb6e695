package cli

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func TestWhatIfFlagsAsPeopleTypeThem(t *testing.T) {
	for want, lines := range map[string][]string{
		`{"lose":[{"zone":"a"},{"zone":"b"}]}`:                     {"--lose zone=a --lose zone=b", "--lose zone=a,b", "--lose Zones=a,zone=b", "--lose zone/a,b"},
		`{"drain":[{"zone":"each","pool":"web"}]}`:                 {"--drain pool=web,zone=each"},
		`{"scale":{"factor":"1500m"}}`:                             {"--scale 1.5x", "--scale 1.5", "--scale 150%", "--scale x1.5", "--scale 1.5X -A"},
		`{"scale":{"toMax":true,"namespaces":["shop"]}}`:           {"--at-max -n shop"},
		`{"pools":[{"name":"eu.web","maxSize":85}]}`:               {"--set pool/eu.web.max=85", "--set eu.web.maxSize=85", "--set pool/eu.web.limits.nodes=85"},
		`{"events":[{"namespace":"shop","name":"sale"}]}`:          {"--event shop/sale", "--event sale -n shop"},
		`{"pools":[{"name":"k","limits":{"nvidia.com/gpu":"8"}}]}`: {"--set pool/k.limits.nvidia.com/gpu=8"},
		`{"pools":[{"name":"web","template":{"capacity":{"cpu":"16","memory":"64Gi"},"price":"380m"},"replace":true}]}`: {
			"--swap web=cpu=16,memory=64Gi,price=$0.38", "--swap pool/web=cpu=16,memory=64Gi --set web.price=0.38"},
		`{"lose":[{"nodeSelector":{"matchExpressions":[{"key":"disk","operator":"NotIn","values":["ssd"]}]}}]}`: {"--lose selector=disk!=ssd"},
	} {
		for _, line := range lines {
			if got, err := json.Marshal(specOf(t, line)); err != nil || string(got) != want {
				t.Errorf("%s asks %s, want %s (%v)", line, got, want, err)
			}
		}
	}
}

func specOf(t *testing.T, line string) v1alpha1.CapacityReviewSpec {
	t.Helper()
	s := &session{flags: genericclioptions.NewConfigFlags(false)}
	o, set := &whatIfOptions{}, pflag.NewFlagSet("what-if", pflag.ContinueOnError)
	s.flags.AddFlags(set)
	o.addFlags(set)
	if err := errors.Join(set.Parse(strings.Fields(line)), s.parseWhatIf(o)); err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return o.spec
}

func TestWhatIfRefusesWhatItCannotAsk(t *testing.T) {
	for line, want := range map[string]string{
		"--lose web":                         "use zone=NAME, pool=NAME, node=NAME or selector=LABELS",
		"--lose pool=nope":                   `--lose: "nope": there is no such pool; there are`,
		"--lose selector=disk=tape":          "--lose: matches no node",
		"--scale 0.5x":                       "must be from 1 to 1,000",
		"--scale twice":                      "such as 2x, 1.5x or 150%",
		"--at-max -l app=nope":               "picks no Deployment",
		"-l app=web":                         "needs --at-max or --scale",
		"--set web.max=many":                 `"many" is not a number of nodes`,
		"--set web=85":                       "use pool/NAME.FIELD=VALUE",
		"--swap web=cpu=16,memory=64":        "give the unit, as in 64Gi",
		"--swap web=cpu=1e999999999":         "exponent",
		"--swap frontend=x9.huge":            "no node is of this type",
		"--event nope":                       "no such ScaleEvent",
		"--lose zone=each --drain node=each": `only one field of a review may be "each"`,
	} {
		runLine(t, "what-if "+line+onExample).has(t, 1, want)
	}
}

func TestEveryCommandGivesTheRemedies(t *testing.T) {
	_, host := serveObjects(t, append(liveWeb("a", "a"), hpaYAML("web", 10),
		objectYAML("v1 ResourceQuota", "compute", "spec: {hard: {requests.cpu: 3}}, status: {used: {requests.cpu: 2}}"),
		objectYAML("v1 Pod", "big", "spec: "+podSpec("3", "")))...)
	chain := []string{"quota default/compute requests.cpu 3 10", "pool main max (no autoscaler) 1 3", "Add 2 nodes to pool main, which nothing grows"}
	runLine(t, "what-if --at-max"+host).has(t, 2, append(chain, "With these, 1 of 1 workloads reach their max.", "Left out: 1 pending pod", "!COST")...)
	runLine(t, "fit --all-at-max"+host).has(t, 2, chain...)
	runLine(t, "fit --all-at-max -o markdown"+host).has(t, 2, "| Change | Now | Needed |", "| 3 | 10 |")
	runLine(t, "why intent web"+host).has(t, 0, chain...)
	runLine(t, "why pod big"+host).has(t, 0, "pool main max (no autoscaler) 1 2")
	runLine(t, "what-if --at-max --remedies=false"+host).has(t, 2, "!CHANGE")
	runLine(t, "what-if --set main.max=2"+host).has(t, 0, "FitsWithGrowth: everything fits once pools add 1 node")
	runAt(t, fixture.FleetTime, deploymentYAML("new", 1, "9"), "what-if -f -"+host).has(t, 2, "No bound helps Deployment/new", "ask for less cpu in each pod")
}
