package source

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/model"
)

// checkEvery is how long a custom resource that is installed later can go unnoticed.
const checkEvery = 5 * time.Second

// Updater applies a change to the model. Readers see all of it or none.
type Updater func(change func(*model.Cluster))

// Inputs keeps a model in step with the host.
type Inputs struct {
	Kube     kubernetes.Interface
	Metadata metadata.Interface
	Dynamic  dynamic.Interface
	Settings model.Settings
	// AutoscalerStatus names Cluster Autoscaler's status ConfigMap.
	AutoscalerStatus types.NamespacedName
	// Namespace is Headroom's own.
	Namespace string

	watched atomic.Pointer[[]*watched]
}

// watched is an input, and its feed if one runs.
type watched struct {
	*health
	version string
	stop    func()
}

// Lagging reports whether the model may be behind the host in a way that it does not show as an unread input.
func (in *Inputs) Lagging() bool {
	all := in.watched.Load()
	return all == nil || slices.ContainsFunc(*all, func(w *watched) bool { return w.lagging() })
}

// Run feeds the model until ctx ends. It calls synced once the essential inputs are complete, and
// every other has loaded or failed. A missing right, or another product's broken conversion webhook,
// must not keep Headroom unready, since that would stop every namespace deletion in the cluster.
func (in *Inputs) Run(ctx context.Context, update Updater, synced func()) {
	in.run(ctx, Config{in.Settings, in.AutoscalerStatus, in.Namespace}.inputs(), clock.RealClock{}, update, synced)
}

func (in *Inputs) run(ctx context.Context, rows []*input, clock clock.Clock, update Updater, synced func()) {
	var all []*watched
	tried := make(chan struct{}, len(rows))
	for _, row := range rows {
		all = append(all, &watched{health: newHealth(row, update, sync.OnceFunc(func() { tried <- struct{}{} }), clock.Now())})
	}
	in.watched.Store(&all)

	clients := Clients{in.Kube, in.Metadata, in.Dynamic}
	var running sync.WaitGroup
	defer running.Wait()
	every := func(do func(context.Context)) {
		running.Go(func() {
			wait.BackoffUntilWithContext(ctx, do, wait.NewJitteredBackoffManager(checkEvery, 0, clock), true) //nolint:staticcheck // Its successor takes no clock.
		})
	}
	for _, w := range all {
		if !w.row.discovered() {
			w.follow(ctx, clients, w.row.kind.Version, &running)
		}
	}
	every(func(ctx context.Context) { followDiscovered(ctx, clients, all, &running) })
	every(func(context.Context) {
		hostAnswers := !slices.ContainsFunc(all, func(w *watched) bool { return w.row.essential && w.behind.Load() })
		for _, w := range all {
			w.checkProgress(clock.Now(), hostAnswers)
		}
	})

	for range rows {
		select {
		case <-tried:
		case <-ctx.Done():
			return
		}
	}
	synced()
}

// follow reads the input at another version from now on, or at none.
func (w *watched) follow(ctx context.Context, clients Clients, version string, running *sync.WaitGroup) {
	if w.stop != nil {
		w.stop()
	}
	w.version, w.stop = version, nil
	if version == "" {
		return
	}
	feed := w.row.records.feed(w.row, clients.client(w.row, version, ""))
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	w.stop = func() {
		cancel()
		<-stopped
		feed.clear()
	}
	running.Go(func() {
		defer close(stopped)
		feed.run(ctx, w.health)
	})
}

// followDiscovered starts and stops feeds as their resources come and go in the host's discovery.
func followDiscovered(ctx context.Context, clients Clients, all []*watched, running *sync.WaitGroup) {
	found := clients.discover(ctx)
	if found.err != nil && ctx.Err() == nil {
		klog.FromContext(ctx).Error(found.err, "Cannot look for other products' resources")
	}
	for _, w := range all {
		if !w.row.discovered() {
			continue
		}
		version, err := found.version(w.row.resource)
		if err != nil {
			// A feed that runs speaks for itself.
			if w.version == "" && !unreachable(err) {
				w.unread(undiscovered(err))
			}
			continue
		}
		if version != w.version {
			w.follow(ctx, clients, version, running)
		}
		if version == "" {
			w.absent()
		}
	}
}
