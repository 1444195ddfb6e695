package server_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"k8s.io/cloud-provider/names"

	"github.com/headroom-dev/headroom/pkg/controller"
	_ "github.com/headroom-dev/headroom/pkg/provider/simulated"
	"github.com/headroom-dev/headroom/pkg/server"
)

func TestDefaultControllers(t *testing.T) {
	got, err := server.Controllers().Select([]string{"*"})
	if want := []string{"cloud-node-lifecycle-controller", "node-pool-controller", "scale-intent-controller"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("the default controllers are %v, with the error %v; want %v", got, err, want)
	}
}

func TestCloudControllersHaveUpstreamsNames(t *testing.T) {
	for alias, name := range names.CCMControllerAliases() {
		if got, err := server.Controllers().Select([]string{alias, name}); err != nil || !slices.Equal(got, []string{name}) {
			t.Errorf("%s and %s select %v, with the error %v", alias, name, got, err)
		}
	}
}

// The defaults are those of cloud-controller-manager --help.
func TestCloudControllersHaveUpstreamsFlags(t *testing.T) {
	flags := server.NewCommand(server.Controllers()).PersistentFlags()
	for name, want := range map[string]string{
		"cloud-provider": "", "cloud-config": "", "allow-untagged-cloud": "false", "cluster-name": "kubernetes", "configure-cloud-routes": "true",
		"route-reconciliation-period": "10s", "node-status-update-frequency": "5m0s", "node-monitor-period": "5s",
		"concurrent-node-syncs": "1", "concurrent-service-syncs": "1", "concurrent-node-status-updates": "0",
	} {
		if flag := flags.Lookup(name); flag == nil || flag.DefValue != want {
			t.Errorf("--%s is %+v, want the default %q", name, flag, want)
		}
	}
}

func roles(registry controller.Registry, args ...string) string {
	var out bytes.Buffer
	command := server.NewCommand(registry)
	command.SetArgs(append([]string{"roles"}, args...))
	command.SetOut(&out)
	command.SetErr(&out)
	err := command.Execute()
	return fmt.Sprint(&out, err)
}

func TestCloudControllersHaveNoRightsWhileOff(t *testing.T) {
	off, on := roles(server.Controllers(), "--controllers=*"), roles(server.Controllers(), "--controllers=*,cloud-node,service,route")
	for _, right := range []string{"- nodes/status", "- services/status"} {
		if strings.Contains(off, right) || !strings.Contains(on, right) {
			t.Errorf("%s is granted while off: %v, and while on: %v", right, strings.Contains(off, right), strings.Contains(on, right))
		}
	}
}

func TestOlderProgramKeepsItsFlagUntilItNamesACloud(t *testing.T) {
	var name string
	older := func() controller.Registry {
		registry := server.Controllers()
		registry["tagger"] = controller.Definition{AddFlags: func(flags *pflag.FlagSet) { flags.StringVar(&name, "cluster-name", "", "") }}
		return registry
	}
	if out := roles(older(), "--cluster-name=prod"); name != "prod" || !strings.HasSuffix(out, "<nil>") {
		t.Errorf("its flag is %q, and the output %s", name, out)
	}
	if out := roles(older(), "--cloud-provider=simulated"); !strings.Contains(out, "--cluster-name is defined by both tagger and ") {
		t.Errorf("with a cloud, the output is %s", out)
	}
}
