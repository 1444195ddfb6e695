// Package cloud holds the flags that choose a provider, and the link to its cloud, which the controllers share.
package cloud

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/headroom-dev/headroom/pkg/controller"
	"github.com/headroom-dev/headroom/pkg/provider"
)

const providerFlag = "cloud-provider"

// Flags choose a provider.
type Flags struct {
	name, config             string
	groupsName, groupsConfig string
	untagged                 bool
	clusterName              string
	idPrefixes               []string

	// uninitialized is set while cloud-node-controller is on.
	uninitialized bool
	opened        provider.Provider
	link          *Link
}

// Add adds the flags to a set.
func (f *Flags) Add(flags *pflag.FlagSet) {
	flags.Var((*providerName)(f), providerFlag, "What makes the nodes, or the cloud that they run in, or both: "+knownNames()+".")
	flags.StringVar(&f.config, "cloud-config", "", "The provider's configuration file.")
	flags.BoolVar(&f.untagged, "allow-untagged-cloud", false, "Accept a provider with no cluster ID, which may show other clusters' machines.")
	AddYielding(flags, func(flags *pflag.FlagSet) {
		flags.StringVar(&f.groupsName, "node-group-provider", "", "What makes the nodes, if --cloud-provider names only the cloud: "+strings.Join(provider.Names(), ", ")+".")
		flags.StringVar(&f.groupsConfig, "node-group-config", "", "The configuration file of --node-group-provider.")
		flags.StringVar(&f.clusterName, "cluster-name", "kubernetes", "The name under which the cloud keeps load balancers and routes. To change it can orphan them.")
		flags.StringSliceVar(&f.idPrefixes, "provider-id-prefixes", nil,
			"How the providerIDs of the cloud's own nodes begin. No other node is deleted on its word. The default is the cloud's name and '://'.")
	})
}

// providerName is the value of --cloud-provider. It is the whole of the Flags, so that FlagsIn can find them.
type providerName Flags

func (p *providerName) String() string { return p.name }
func (p *providerName) Type() string   { return "string" }
func (p *providerName) Set(name string) error {
	p.name = name
	return nil
}

// FlagsIn returns the Flags that some controller has added to a set, or blank ones.
func FlagsIn(set *pflag.FlagSet) *Flags {
	if flag := set.Lookup(providerFlag); flag != nil {
		if name, ours := flag.Value.(*providerName); ours {
			return (*Flags)(name)
		}
	}
	return &Flags{}
}

func knownNames() string {
	names := slices.Concat(provider.Names(), provider.CloudNames())
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// check finds what is wrong with the names.
func (f *Flags) check() error {
	isCloud := f.NamesCloud()
	switch {
	case f.name != "" && !isCloud && provider.Lookup(f.name) == nil:
		return fmt.Errorf("--cloud-provider: there is no provider %q: the known ones are %s, and any cloud that this program imports", f.name, knownNames())
	case f.groupsName == "" && f.groupsConfig != "":
		return errors.New("--node-group-config needs --node-group-provider")
	case f.groupsName == "":
		return nil
	case provider.Lookup(f.groupsName) == nil:
		return fmt.Errorf("--node-group-provider: there is no provider %q: the known ones are %s", f.groupsName, strings.Join(provider.Names(), ", "))
	case !isCloud:
		return fmt.Errorf("--node-group-provider goes beside a --cloud-provider that names a cloud; with none, pass --cloud-provider=%s alone", f.groupsName)
	default:
		return nil
	}
}

// Open returns the provider of node groups, or nil if none is chosen.
func (f *Flags) Open(ctx context.Context, shared controller.Context) (_ provider.Provider, err error) {
	if err := f.check(); err != nil || f.opened != nil {
		return f.opened, err
	}
	name, file, fileFlag := f.name, f.config, "--cloud-config"
	if f.groupsName != "" {
		name, file, fileFlag = f.groupsName, f.groupsConfig, "--node-group-config"
	}
	factory, config := provider.Lookup(name), provider.Config{Host: shared.Config, Headroom: shared.Headroom, Uninitialized: f.uninitialized}
	if factory == nil {
		return nil, nil
	}
	if file != "" {
		config.File, err = os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", fileFlag, err)
		}
	}
	opened, err := factory(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("%s for %s: %w", fileFlag, name, err)
	}
	if opened.ClusterID() == "" && !f.untagged {
		return nil, fmt.Errorf("the provider %s has no cluster ID: name the cluster in %s, or pass --allow-untagged-cloud", name, fileFlag)
	}
	f.opened = opened
	return opened, nil
}

// NamesCloud reports whether --cloud-provider names a cloud.
func (f *Flags) NamesCloud() bool { return provider.LookupCloud(f.name) != nil }

// Link returns the link to the cloud, which is nil if none is chosen.
func (f *Flags) Link() *Link { return f.link }

// NeedLink is Link for a controller that is of no use without a cloud.
func (f *Flags) NeedLink() (*Link, error) {
	if err := f.check(); err != nil || f.link != nil {
		return f.link, err
	}
	if f.name == "" {
		return nil, errors.New("it needs --cloud-provider")
	}
	return nil, fmt.Errorf("%s has only node groups: name a cloud in --cloud-provider, and pass --node-group-provider=%[1]s", f.name)
}

// ClusterName returns --cluster-name.
func (f *Flags) ClusterName() string { return f.clusterName }
