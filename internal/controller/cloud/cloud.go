// Package cloud holds the flags that choose a provider, which two controllers share.
package cloud

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/headroom-dev/headroom/pkg/controller"
	"github.com/headroom-dev/headroom/pkg/provider"
)

// Flags choose a provider.
type Flags struct {
	name, config string
	untagged     bool
	opened       provider.Provider
}

// Add adds the flags to a set.
func (f *Flags) Add(flags *pflag.FlagSet) {
	flags.StringVar(&f.name, "cloud-provider", "", "What makes the nodes: "+strings.Join(provider.Names(), ", ")+".")
	flags.StringVar(&f.config, "cloud-config", "", "The provider's configuration file.")
	flags.BoolVar(&f.untagged, "allow-untagged-cloud", false, "Accept a provider with no cluster ID, which may show other clusters' machines.")
}

// Open returns the provider, or nil if none is chosen.
func (f *Flags) Open(ctx context.Context, shared controller.Context) (_ provider.Provider, err error) {
	if f.name == "" || f.opened != nil {
		return f.opened, nil
	}
	factory, config := provider.Lookup(f.name), provider.Config{Host: shared.Config, Headroom: shared.Headroom}
	if factory == nil {
		return nil, fmt.Errorf("--cloud-provider: there is no provider %q: the known ones are %s", f.name, strings.Join(provider.Names(), ", "))
	}
	if f.config != "" {
		config.File, err = os.ReadFile(f.config)
		if err != nil {
			return nil, fmt.Errorf("--cloud-config: %w", err)
		}
	}
	opened, err := factory(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("--cloud-config for %s: %w", f.name, err)
	}
	if opened.ClusterID() == "" && !f.untagged {
		return nil, fmt.Errorf("the provider %s has no cluster ID: name the cluster in --cloud-config, or pass --allow-untagged-cloud", f.name)
	}
	f.opened = opened
	return opened, nil
}
