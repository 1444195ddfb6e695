package apiserver

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/registry/rest"
	genericapiserver "k8s.io/apiserver/pkg/server"

	"github.com/headroom-dev/headroom/internal/apiserver/guard"
	"github.com/headroom-dev/headroom/internal/apiserver/scheme"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/registry/capacityreview"
	"github.com/headroom-dev/headroom/pkg/registry/fitreview"
	"github.com/headroom-dev/headroom/pkg/registry/ipamallocation"
	"github.com/headroom-dev/headroom/pkg/registry/ipamrange"
	"github.com/headroom-dev/headroom/pkg/registry/nodepool"
	"github.com/headroom-dev/headroom/pkg/registry/poolset"
	"github.com/headroom-dev/headroom/pkg/registry/scaleevent"
	"github.com/headroom-dev/headroom/pkg/registry/scaleintent"
	"github.com/headroom-dev/headroom/pkg/registry/staticpodset"
)

func apiGroup(objects *engine.Engine, access authorizer.Authorizer) *genericapiserver.APIGroupInfo {
	group := genericapiserver.NewDefaultAPIGroupInfo(v1alpha1.GroupName, scheme.Scheme, metav1.ParameterCodec, scheme.Codecs)
	group.NegotiatedSerializer = guard.Serializer(group.NegotiatedSerializer)
	pools := nodepool.NewREST(objects)
	group.VersionedResourcesStorageMap[v1alpha1.SchemeGroupVersion.Version] = map[string]rest.Storage{
		"nodepools":       pools,
		"nodepools/scale": nodepool.NewScaleREST(pools),
		"nodepools/nodes": nodepool.NewNodesREST(objects),
		"fitreviews":      fitreview.NewREST(objects, access),
		"capacityreviews": capacityreview.NewREST(objects),
		"ipamallocations": ipamallocation.NewREST(objects),
		"ipamranges":      ipamrange.NewREST(objects),
		"staticpodsets":   staticpodset.NewREST(objects),
		"scaleintents":    scaleintent.NewAuthorizingREST(objects, access),
		"scaleevents":     scaleevent.NewREST(objects),
		"poolsets":        poolset.NewREST(objects, access),
	}
	return &group
}
