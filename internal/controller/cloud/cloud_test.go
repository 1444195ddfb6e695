package cloud

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/controller"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// namedGroups is a provider of node groups that knows only its name.
type namedGroups struct {
	provider.Provider
	name string
}

func (g namedGroups) ClusterID() string { return g.name }

func init() {
	for _, name := range []string{"groups", "both"} {
		provider.Register(name, func(context.Context, provider.Config) (provider.Provider, error) { return namedGroups{name: name}, nil })
	}
	for _, name := range []string{"cloud", "both"} {
		provider.RegisterCloud(name, func(context.Context, provider.CloudConfig) (cloudprovider.Interface, error) {
			return nil, errors.New("it is down")
		})
	}
}

func TestNamesGiveGroupsACloudOrBoth(t *testing.T) {
	for args, want := range map[string]string{
		"":                        "no groups; it needs --cloud-provider",
		"--cloud-provider=groups": "groups; groups has only node groups: name a cloud in --cloud-provider, and pass --node-group-provider=groups",
		"--cloud-provider=cloud --cloud-config=/missing":       "no groups; <nil>",
		"--cloud-provider=both":                                "both; <nil>",
		"--cloud-provider=both --node-group-provider=groups":   "groups; <nil>",
		"--cloud-provider=cloud --node-group-provider=cloud":   `--node-group-provider: there is no provider "cloud": the known ones are both, groups`,
		"--cloud-provider=groups --node-group-provider=groups": "--node-group-provider goes beside a --cloud-provider that names a cloud",
		"--cloud-provider=cloud --node-group-config=file":      "--node-group-config needs --node-group-provider",
		"--cloud-provider=external":                            `--cloud-provider: there is no provider "external": the known ones are both, cloud, groups`,

		"--cloud-provider=cloud --node-group-provider=groups --node-group-config=/missing": "--node-group-config: open /missing",
	} {
		set := pflag.NewFlagSet("", pflag.ContinueOnError)
		new(Flags).Add(set)
		if err := set.Parse(strings.Fields(args)); err != nil {
			t.Fatal(err)
		}
		flags := FlagsIn(set)
		flags.Connect(Server{Read: func(func(*model.Cluster)) {}})
		got := "no groups"
		if groups, err := flags.Open(t.Context(), controller.Context{}); err != nil {
			got = err.Error()
		} else if groups != nil {
			got = groups.ClusterID()
		}
		_, err := flags.NeedLink()
		if got = fmt.Sprint(got, "; ", err); !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %q, want %q", args, got, want)
		}
	}
}
