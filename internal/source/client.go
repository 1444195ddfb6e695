package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model"
)

const pageSize = 500

// Clients reach the host.
type Clients struct {
	Kube     kubernetes.Interface
	Metadata metadata.Interface
	Dynamic  dynamic.Interface
}

// client reads one resource.
type client struct {
	list  func(context.Context, metav1.ListOptions) (runtime.Object, error)
	watch func(context.Context, metav1.ListOptions) (watch.Interface, error)
	// request is set for a resource whose lists may come as protobuf.
	request func(metav1.ListOptions) *rest.Request
}

func untyped[L runtime.Object](list func(context.Context, metav1.ListOptions) (L, error)) func(context.Context, metav1.ListOptions) (runtime.Object, error) {
	return func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) { return list(ctx, opts) }
}

// client returns one that gives the type which the row's records are made from. An empty namespace stands for all.
func (c Clients) client(row *input, version, namespace string) client {
	resource := row.groupResource().WithVersion(version)
	namespace = cmp.Or(row.only.Namespace, namespace)
	if row.custom() {
		from := c.Dynamic.Resource(resource).Namespace(namespace)
		return client{list: untyped(from.List), watch: from.Watch}
	}
	if _, metadataOnly := row.records.blank().(*metav1.PartialObjectMetadata); metadataOnly {
		from := c.Metadata.Resource(resource).Namespace(namespace)
		return client{list: untyped(from.List), watch: from.Watch}
	}
	// Each group's typed client decodes every built-in kind, so one serves all rows.
	request := func(opts metav1.ListOptions) *rest.Request {
		return c.Kube.CoreV1().RESTClient().Get().UseProtobufAsDefault().AbsPath(row.root()).
			NamespaceIfScoped(namespace, namespace != "").Resource(row.plural).
			VersionedParams(&opts, scheme.ParameterCodec).Timeout(time.Duration(ptr.Deref(opts.TimeoutSeconds, 0)) * time.Second)
	}
	return client{
		request: request,
		list: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
			return request(opts).Do(ctx).Get()
		},
		watch: func(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
			opts.Watch = true
			return request(opts).Watch(ctx)
		},
	}
}

// served is what the host's discovery says.
type served struct {
	groups    []*metav1.APIGroup
	resources []*metav1.APIResourceList
	// failed holds the groups that did not answer, and err is set if the host did not.
	failed map[schema.GroupVersion]error
	err    error
}

func (c Clients) discover(ctx context.Context) served {
	groups, resources, err := discovery.ServerGroupsAndResourcesWithContext(ctx, c.Kube.Discovery())
	if failed, partly := discovery.GroupDiscoveryFailedErrorGroups(err); partly {
		return served{groups: groups, resources: resources, failed: failed}
	}
	return served{groups: groups, resources: resources, err: err}
}

// has reports whether a group is registered, even if it does not answer.
func (s served) has(group string) bool {
	for version := range s.failed {
		if version.Group == group {
			return true
		}
	}
	return slices.ContainsFunc(s.groups, func(g *metav1.APIGroup) bool { return g.Name == group })
}

// version returns the version at which to read a resource, or "" if the host does not serve it.
func (s served) version(r resource) (string, error) {
	for _, group := range s.groups {
		for _, version := range group.Versions {
			if group.Name != r.kind.Group || !r.custom() && version.Version != r.kind.Version {
				continue
			}
			if slices.ContainsFunc(s.resources, func(list *metav1.APIResourceList) bool {
				return list.GroupVersion == version.GroupVersion &&
					slices.ContainsFunc(list.APIResources, func(found metav1.APIResource) bool { return found.Name == r.plural })
			}) {
				return version.Version, nil
			}
		}
	}
	for version, err := range s.failed {
		if version.Group == r.kind.Group {
			return "", err
		}
	}
	return "", s.err
}

// unreachable reports whether an error is about the host as a whole, and so says nothing of one input.
func unreachable(err error) bool {
	if status, answered := errors.AsType[*apierrors.StatusError](err); answered {
		fromProxy := apierrors.IsUnexpectedServerError(err) && status.ErrStatus.Code >= http.StatusBadGateway
		return fromProxy || apierrors.IsUnauthorized(err)
	}
	_, network := errors.AsType[net.Error](err)
	return network || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.Canceled)
}

// gap words a request that failed.
func (r resource) gap(verb string, err error) model.Gap {
	if !apierrors.IsForbidden(err) {
		return model.Gap{Why: fmt.Sprintf("the request to %s %s failed: %.200s", verb, r.groupResource(), err.Error())}
	}
	what := r.groupResource().String()
	switch {
	case r.single:
		what += " named " + r.only.Name + " in the namespace " + r.only.Namespace
	case r.only.Namespace != "":
		what += " in the namespace " + r.only.Namespace
	case r.namespaced:
		what += " in all namespaces"
	}
	return model.Gap{Why: "forbidden: needs the right to " + verb + " " + what}
}

func undiscovered(err error) model.Gap {
	return model.Gap{Why: fmt.Sprintf("API discovery failed: %.200s", err.Error())}
}

func unusable(object fmt.Stringer) model.Gap {
	return model.Gap{Why: fmt.Sprintf("Headroom failed on %s; please report this bug", object)}
}
