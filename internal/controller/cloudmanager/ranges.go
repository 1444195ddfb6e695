package cloudmanager

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/cidr"
	"github.com/headroom-dev/headroom/internal/release/install"
)

const routesFormat = "1"

// routedRanges says in which ranges routes are Headroom's to delete: those of the IPAMRanges, and those of deleted ones that still
// hold routes. A range can go right after its last node, and the leader right after that, so the declared ones are kept in a ConfigMap.
type routedRanges struct {
	read       model.Reader
	configMaps corev1client.ConfigMapInterface

	// stored is what the ConfigMap lists, if loaded is set, and version is its resourceVersion, if it exists.
	stored  []netip.Prefix
	version string
	loaded  bool

	mu sync.Mutex
	// vacated holds the ranges that, at the latest list of routes, had been deleted and held none.
	vacated []netip.Prefix
}

func (r *routedRanges) live() (own, declared []netip.Prefix) {
	r.read(func(c *model.Cluster) { own, declared = ipam.NewView(c).Prefixes() })
	return own, declared
}

// update brings the ConfigMap up to date, and returns the ranges, sorted. They can be used even with an error.
func (r *routedRanges) update(ctx context.Context) (_ []netip.Prefix, err error) {
	if !r.loaded {
		err = r.load(ctx)
	}
	own, declared := r.live()
	r.mu.Lock()
	kept := slices.DeleteFunc(slices.Clone(r.stored), func(p netip.Prefix) bool { return slices.Contains(r.vacated, p) })
	r.mu.Unlock()
	kept = usable(append(kept, declared...))
	if err == nil && !slices.Equal(kept, r.stored) {
		err = r.save(ctx, kept)
	}
	if r.loaded = err == nil; err != nil {
		err = fmt.Errorf("the ConfigMap %s, without which a deleted range's routes may stay: %w", install.Routes, err)
	}
	return usable(append(own, kept...)), err
}

// usable sorts ranges, and drops repeats and any that is the whole of a family's addresses, as kube-proxy's may be.
func usable(ranges []netip.Prefix) []netip.Prefix {
	slices.SortFunc(ranges, netip.Prefix.Compare)
	return slices.DeleteFunc(slices.Compact(ranges), func(p netip.Prefix) bool { return p.Bits() == 0 })
}

func (r *routedRanges) load(ctx context.Context) error {
	record, err := r.configMaps.Get(ctx, install.Routes, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		r.stored, r.version = nil, ""
		return nil
	} else if err != nil {
		return err
	}
	texts := strings.Fields(record.Data["ranges"])
	ranges := cidr.ParseValid(texts)
	if record.Data["format"] != routesFormat || len(ranges) < len(texts) {
		return fmt.Errorf("it is not a list of ranges in format %s; repair or delete it", routesFormat)
	}
	r.stored, r.version = usable(ranges), record.ResourceVersion
	return nil
}

func (r *routedRanges) save(ctx context.Context, ranges []netip.Prefix) (err error) {
	record := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: install.Routes, ResourceVersion: r.version},
		Data: map[string]string{"format": routesFormat, "ranges": strings.Join(cidr.Strings(ranges), "\n")}}
	switch {
	case len(ranges) == 0:
		err = kube.IgnoreNotFound(r.configMaps.Delete(ctx, install.Routes, *metav1.NewRVDeletionPrecondition(r.version)))
		record.ResourceVersion = ""
	case r.version == "":
		record, err = r.configMaps.Create(ctx, record, metav1.CreateOptions{})
	default:
		record, err = r.configMaps.Update(ctx, record, metav1.UpdateOptions{})
	}
	if err == nil {
		r.stored, r.version = ranges, record.ResourceVersion
	}
	return err
}

// scopedRoutes is the cloud's routes as one run of upstream's controller sees them.
type scopedRoutes struct {
	cloudprovider.Routes
	within []netip.Prefix
	ranges *routedRanges
}

// ListRoutes notes which deleted ranges hold no routes. It hides a route that is wider than a range, such as
// one to a VPN: upstream would delete that if its first or last address were inside.
func (s scopedRoutes) ListRoutes(ctx context.Context, cluster string) ([]*cloudprovider.Route, error) {
	_, declared := s.ranges.live()
	listed, err := s.Routes.ListRoutes(ctx, cluster)
	if err != nil {
		return nil, err
	}
	// A range that has grown lives on in the wider one.
	vacated := slices.DeleteFunc(slices.Clone(s.within), func(p netip.Prefix) bool { return slices.Contains(declared, p) })
	var shown []*cloudprovider.Route
	for _, route := range listed {
		if route == nil {
			continue
		}
		destination, err := netip.ParsePrefix(route.DestinationCIDR)
		holds := func(p netip.Prefix) bool { return err == nil && cidr.Contains(p, destination) }
		if !slices.ContainsFunc(declared, holds) {
			vacated = slices.DeleteFunc(vacated, holds)
		}
		if slices.ContainsFunc(s.within, holds) || !slices.ContainsFunc(s.within, destination.Overlaps) {
			shown = append(shown, route)
		}
	}
	s.ranges.mu.Lock()
	defer s.ranges.mu.Unlock()
	s.ranges.vacated = vacated
	return shown, nil
}
