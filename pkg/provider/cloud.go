package provider

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/netip"
	"slices"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/rest"
	cloudprovider "k8s.io/cloud-provider"
)

// CloudConfig is what a cloud is made from.
type CloudConfig struct {
	// File holds the contents of --cloud-config. It is nil without that flag.
	File []byte
	// ClusterName is --cluster-name, and Namespace the one in which Headroom keeps its ConfigMaps.
	ClusterName, Namespace string
	// PodRanges holds the addresses of every IPAMRange at this moment, the cluster's own first.
	PodRanges []netip.Prefix
	// Host reaches the cluster under Headroom's ServiceAccount.
	Host *rest.Config
	// Informers is the term's factory. What the cloud asks it for is started once the cloud is initialized.
	Informers informers.SharedInformerFactory
}

// CloudFactory makes a cloud. It is called on the leader alone, in each term, and again for as long as it fails,
// so it may dial. ctx ends with the term, or as soon as the attempt has failed.
type CloudFactory func(ctx context.Context, config CloudConfig) (cloudprovider.Interface, error)

var cloudFactories = map[string]CloudFactory{}

// RegisterCloud adds a cloud for --cloud-provider to name. Call it before the server's command is made.
// A cloud that registers with cloudprovider.RegisterCloudProvider needs only a blank import; this one wins over such a cloud of the same name.
func RegisterCloud(name string, factory CloudFactory) {
	if cloudFactories[name] != nil {
		panic("cloud " + name + " is registered twice")
	}
	cloudFactories[name] = factory
}

// LookupCloud returns the factory of the cloud with that name, from either registry, or nil.
func LookupCloud(name string) CloudFactory {
	if factory := cloudFactories[name]; factory != nil || !cloudprovider.IsCloudProvider(name) {
		return factory
	}
	return func(_ context.Context, config CloudConfig) (cloudprovider.Interface, error) {
		var file io.Reader // Providers compare it with nil.
		if config.File != nil {
			file = bytes.NewReader(config.File)
		}
		return cloudprovider.GetCloudProvider(name, file)
	}
}

// CloudNames returns the names given to RegisterCloud, sorted. Those in k8s.io/cloud-provider's registry cannot be listed.
func CloudNames() []string { return slices.Sorted(maps.Keys(cloudFactories)) }
