package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

func TestTablesAndNames(t *testing.T) {
	ns := namespace(t)
	create(t, fixture.Node("ip-10-0-113-247.eu-west-1.compute.internal", in("general"), fixture.PodCIDRs("10.244.113.0/24"),
		fixture.Allocatable("nvidia.com/gpu=2")), fixture.HPA(ns, "web", "Deployment/web", 2, 10),
		fixture.Pod(ns, "p", "ip-10-0-113-247.eu-west-1.compute.internal", "cpu=1,memory=4Gi,nvidia.com/gpu=1"))
	expect(t, "pool/general", "{.status.requested.cpu}", "1")
	expect(t, "intent/"+ns+"/web", bounds, "2..10")
	expect(t, "ipam/ip-10-0-113-247.eu-west-1.compute.internal", phase, "Allocated")
	expect(t, "range/default", "{.status.nodes.allocated}", "1")

	all := kubectl(t, "get headroom -n "+ns)
	mentions(t, all, "nodepool.headroom.dev/general", "ipamallocation.headroom.dev/ip-", "ipamrange.headroom.dev/default", "scaleintent.headroom.dev/web")
	for name, row := range map[string]string{
		"pools": "general 1/1 <unknown> 1/4 (25%) 4/16Gi (25%) 1/110", "ipam": "general Allocated 10.244.113.0/24 0/253",
		"ipamranges": "default <unknown>", "intents": "web 2 10",
	} {
		table := kubectl(t, "get "+name+" -n "+ns)
		mentions(t, table, row)
		for line := range strings.Lines(table) {
			if len(line) > 101 {
				t.Errorf("a row of %s is wider than 100 columns: %s", name, line)
			}
		}
	}
	mentions(t, kubectl(t, "get pool general -o wide"), "3 12Gi 1/2")
	mentions(t, kubectl(t, "get pools -l headroom.dev/platform=GKE"), "No resources found")
}

func TestOpenAPI(t *testing.T) {
	for _, c := range []struct{ path, prefix string }{
		{"/openapi/v2", "#/definitions/"}, {"/openapi/v3/apis/headroom.dev/v1alpha1", "#/components/schemas/"},
	} {
		var document struct {
			Definitions map[string]spec.Schema
			Components  struct{ Schemas map[string]spec.Schema }
		}
		var raw string
		eventually(t, func() (err error) {
			raw, err = cluster.Kubectl(t.Context(), "", "get", "--raw", c.path)
			if err == nil && !strings.Contains(raw, "NodePoolStatus") {
				err = os.ErrNotExist
			}
			return err
		})
		check(t, json.Unmarshal([]byte(raw), &document))
		schemas := document.Definitions
		if schemas == nil {
			schemas = document.Components.Schemas
		}
		for _, ref := range regexp.MustCompile(`"\$ref":"`+c.prefix+`([^"]*)"`).FindAllStringSubmatch(raw, -1) {
			if _, found := schemas[ref[1]]; !found {
				t.Errorf("%s: the reference to %s does not resolve", c.path, ref[1])
			}
		}
		for name, schema := range schemas {
			if strings.Contains(name, "/") {
				t.Errorf("%s: the name %s has a slash", c.path, name)
			}
			for field, property := range schema.Properties {
				if strings.Contains(name, "headroom") && property.Description == "" {
					t.Errorf("%s: %s.%s is not explained", c.path, name, field)
				}
			}
		}
	}
	for field, phrase := range map[string]string{
		"nodepool.status.free": "room left", "ipamallocation.status.families.used": "unfinished pods",
		"ipamrange.status.nodesLeft": "scarcer", "scaleintent.status.hpa": "HorizontalPodAutoscaler",
	} {
		mentions(t, kubectl(t, "explain "+field), phrase)
	}
}

func TestExampleProgram(t *testing.T) {
	create(t, fixture.Node("n", in("example")))
	expect(t, "pool/example", "{.status.nodes.total}", "1")
	program, err := cluster.Program(t.Context(), "examples/watch-pools")
	check(t, err)
	command := exec.CommandContext(t.Context(), program)
	command.Env = []string{"KUBECONFIG=" + cluster.Kubeconfig}
	out, err := command.CombinedOutput()
	check(t, err)
	mentions(t, string(out), "example: 4 of 4 CPUs free on 1 nodes")
}
