package cloud

import (
	"context"
	"slices"
	"strings"
	"time"

	cloudprovider "k8s.io/cloud-provider"

	"github.com/headroom-dev/headroom/internal/model"
)

// opened is a cloud with its parts, each nil if it lacks that. They are asked for once, since a provider's code runs only under shield.
type opened struct {
	cloudprovider.Interface
	name        string
	idPrefixes  []string
	balancers   cloudprovider.LoadBalancer
	instances   cloudprovider.Instances
	instancesV2 cloudprovider.InstancesV2
	zones       cloudprovider.Zones
	routes      cloudprovider.Routes
}

func inspect(cloud cloudprovider.Interface, idPrefixes []string) *opened {
	o := &opened{Interface: cloud, name: cloud.ProviderName(),
		balancers: ifOffered(cloud.LoadBalancer()), instances: ifOffered(cloud.Instances()), instancesV2: ifOffered(cloud.InstancesV2()),
		zones: ifOffered(cloud.Zones()), routes: ifOffered(cloud.Routes())}
	for _, prefix := range idPrefixes {
		if prefix = strings.TrimSpace(prefix); prefix != "" {
			o.idPrefixes = append(o.idPrefixes, prefix)
		}
	}
	if len(o.idPrefixes) == 0 {
		o.idPrefixes = []string{o.name + "://"}
	}
	return o
}

func ifOffered[Part any](part Part, offered bool) (none Part) {
	if offered {
		return part
	}
	return none
}

// Guarded is the cloud as one built-in controller sees it. Each call is made only while this replica
// leads, has a deadline, cannot end the process, and counts towards the cloud's health.
type Guarded struct {
	session    *session
	controller string
	// retry is the longest that the controller waits before it repeats a call that has failed.
	retry time.Duration
}

var _ cloudprovider.Interface = (*Guarded)(nil)

// Guard is Await for a built-in controller. retry is the longest that it waits before it repeats a call that has failed.
func (l *Link) Guard(ctx context.Context, controller string, retry time.Duration) (*Guarded, error) {
	s, err := l.await(ctx)
	if err != nil {
		return nil, err
	}
	return &Guarded{s, controller, retry}, nil
}

// SetObstacle says why the controller cannot run, or with "" that it can.
func (g *Guarded) SetObstacle(why string) { g.session.health.setObstacle(g.controller, why) }

// Owns reports whether a providerID is one of this cloud's.
func (g *Guarded) Owns(providerID string) bool {
	return slices.ContainsFunc(g.session.cloud.idPrefixes, func(prefix string) bool { return strings.HasPrefix(providerID, prefix) })
}

// HasInstances reports whether the cloud has either of the interfaces for instances.
func (g *Guarded) HasInstances() bool {
	return g.session.cloud.instances != nil || g.session.cloud.instancesV2 != nil
}

// Initialize does nothing: the link has initialized the cloud.
func (*Guarded) Initialize(cloudprovider.ControllerClientBuilder, <-chan struct{}) {}

// HasClusterID is true: the link has made that check.
func (*Guarded) HasClusterID() bool { return true }

// Clusters offers nothing, since no controller uses it.
func (*Guarded) Clusters() (cloudprovider.Clusters, bool) { return nil, false }

// ProviderName implements cloudprovider.Interface.
func (g *Guarded) ProviderName() string { return g.session.cloud.name }

// LoadBalancer implements cloudprovider.Interface.
func (g *Guarded) LoadBalancer() (cloudprovider.LoadBalancer, bool) {
	return balancers{g, g.session.cloud.balancers}, g.session.cloud.balancers != nil
}

// Instances implements cloudprovider.Interface.
func (g *Guarded) Instances() (cloudprovider.Instances, bool) {
	return instances{g, g.session.cloud.instances}, g.session.cloud.instances != nil
}

// InstancesV2 implements cloudprovider.Interface.
func (g *Guarded) InstancesV2() (cloudprovider.InstancesV2, bool) {
	return instancesV2{g, g.session.cloud.instancesV2}, g.session.cloud.instancesV2 != nil
}

// Zones implements cloudprovider.Interface.
func (g *Guarded) Zones() (cloudprovider.Zones, bool) {
	return zones{g, g.session.cloud.zones}, g.session.cloud.zones != nil
}

// Routes implements cloudprovider.Interface.
func (g *Guarded) Routes() (cloudprovider.Routes, bool) {
	return routes{g, g.session.cloud.routes}, g.session.cloud.routes != nil
}

// failureState returns what a failed call of this controller's makes of the cloud.
func failureState(controller string) model.CloudState {
	if controller == model.ServiceLBController {
		return model.CloudBalancersFailing
	}
	return model.CloudCallsFailing
}
