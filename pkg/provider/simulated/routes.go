package simulated

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	cloudprovider "k8s.io/cloud-provider"
)

// routes implements cloudprovider.Routes. As in a real route table, a destination has at most one route.
type routes struct{ shelf }

func routeID(route *cloudprovider.Route) string {
	return strings.NewReplacer(".", "-", ":", "-", "/", "-").Replace(route.DestinationCIDR)
}

func (r routes) ListRoutes(ctx context.Context, cluster string) (listed []*cloudprovider.Route, _ error) {
	all, err := r.list(ctx)
	for _, one := range all {
		if one.Data["cluster"] == cluster {
			listed = append(listed, &cloudprovider.Route{Name: one.Name, TargetNode: types.NodeName(one.Data["node"]), DestinationCIDR: one.Data["destination"]})
		}
	}
	return listed, err
}

func (r routes) CreateRoute(ctx context.Context, cluster, _ string, route *cloudprovider.Route) error {
	return r.add(ctx, routeID(route), map[string]string{"cluster": cluster, "node": string(route.TargetNode), "destination": route.DestinationCIDR})
}

func (r routes) DeleteRoute(ctx context.Context, _ string, route *cloudprovider.Route) error {
	return r.remove(ctx, routeID(route))
}
