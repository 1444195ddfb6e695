package cloud

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/controller-manager/pkg/clientbuilder"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/kinds/ipam"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/controller"
	"github.com/headroom-dev/headroom/pkg/provider"
)

const (
	// The pause between attempts to open the cloud doubles from firstPause to longestPause.
	firstPause, longestPause = time.Second, 30 * time.Second
	// reportEvery is how often the cloud's health is put in the model, if it has changed.
	reportEvery = 500 * time.Millisecond
)

// Server is what a Link needs of the server.
type Server struct {
	Config    *rest.Config
	Namespace string
	Term      controller.Term
	Read      model.Reader
	Update    func(func(*model.Cluster))
	Clock     clock.Clock
}

// Link opens the cloud in each term in which some controller asks for it. A nil Link stands for no cloud.
type Link struct {
	Server
	flags   *Flags
	factory provider.CloudFactory
	// session is nil between terms.
	session atomic.Pointer[session]
}

// Connect makes the link, if the flags name a cloud. It calls nothing of the cloud's.
func (f *Flags) Connect(server Server) *Link {
	server.Read(func(c *model.Cluster) { f.uninitialized = c.Settings().Controllers.Has(model.CloudNodeController) })
	if factory := provider.LookupCloud(f.name); factory != nil {
		registerMetrics()
		catchFatalLogs()
		f.link = &Link{Server: server, flags: f, factory: factory}
	}
	return f.link
}

// session is the cloud in one term.
type session struct {
	*Link
	term   context.Context
	health *health
	// wanted is closed when a controller first asks for the cloud, and ready when cloud has been set.
	wanted, ready chan struct{}
	want          func()
	cloud         *opened
}

// Begin starts a term that lasts until ctx ends. end must be called after that.
func (l *Link) Begin(ctx context.Context) (end func()) {
	if l == nil {
		return func() {}
	}
	s := &session{Link: l, term: ctx, health: newHealth(l.flags.name, l.Clock), wanted: make(chan struct{}), ready: make(chan struct{})}
	s.want = sync.OnceFunc(func() { close(s.wanted) })
	l.session.Store(s)
	var reporting sync.WaitGroup
	reporting.Go(func() {
		select {
		case <-s.wanted:
			go s.keepOpening() // A provider need not heed its context, so nothing waits for this.
			s.report()
		case <-ctx.Done():
		}
	})
	return func() {
		l.session.Store(nil)
		reporting.Wait()
	}
}

// Await implements controller.Cloud.
func (l *Link) Await(ctx context.Context) (cloudprovider.Interface, error) {
	s, err := l.await(ctx)
	if err != nil {
		return nil, err
	}
	return s.cloud.Interface, nil
}

func (l *Link) await(ctx context.Context) (*session, error) {
	if l == nil {
		return nil, controller.ErrNoCloud
	}
	s := l.session.Load()
	if s == nil {
		return nil, errNotLeading
	}
	s.want()
	select {
	case <-s.ready:
		return s, nil
	case <-s.term.Done():
		return nil, errNotLeading
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// report keeps the cloud's health in the model until the term ends.
func (s *session) report() {
	var told model.CloudHealth
	tell := func(health model.CloudHealth) {
		if health != told {
			told = health
			s.Update(func(c *model.Cluster) { c.SetCloudHealth(health) })
		}
	}
	defer tell(model.CloudHealth{})
	wait.UntilWithContext(s.term, func(context.Context) {
		s.Read(func(c *model.Cluster) { s.health.forget(func(node string) bool { return c.Member(node) == nil }) })
		tell(s.health.summary())
	}, reportEvery)
}

// keepOpening tries to open the cloud until that works, or the term ends.
func (s *session) keepOpening() {
	for pause := firstPause; s.awaitCurrent(s.term) == nil; pause = min(2*pause, longestPause) {
		attempt, giveUp := context.WithCancel(s.term)
		finish := s.health.begin(call{method: "opening"})
		err := shield(attempt, func() (err error) {
			s.cloud, err = s.open(attempt)
			return err
		})
		finish()
		s.health.setOpen(err)
		if err == nil {
			context.AfterFunc(s.term, giveUp)
			close(s.ready)
			return
		}
		giveUp()
		klog.FromContext(s.term).Error(err, "Cannot open the cloud", "provider", s.flags.name, "retryIn", pause)
		select {
		case <-s.Clock.After(pause):
		case <-s.term.Done():
		}
	}
}

// open does what a cloud controller manager does once it leads. The file is read each time, so a mended Secret needs no restart.
func (s *session) open(ctx context.Context) (_ *opened, err error) {
	config := provider.CloudConfig{ClusterName: s.flags.clusterName, Namespace: s.Namespace, Host: s.Config, Informers: s.Term.Informers()}
	s.Read(func(c *model.Cluster) { config.PodRanges = slices.Concat(ipam.NewView(c).Prefixes()) })
	if s.flags.config != "" {
		if config.File, err = os.ReadFile(s.flags.config); err != nil {
			return nil, fmt.Errorf("--cloud-config: %w", err)
		}
	}
	cloud, err := s.factory(ctx, config)
	switch {
	case err != nil:
		return nil, err
	case cloud == nil:
		return nil, errors.New("its factory returned neither a cloud nor an error")
	case ctx.Err() != nil:
		return nil, errNotLeading
	case cloud.HasClusterID():
	case s.flags.untagged:
		klog.FromContext(ctx).Info("The cloud has no cluster ID, so it may show other clusters' resources", "provider", s.flags.name)
	default:
		return nil, errors.New("it has no cluster ID: name the cluster in --cloud-config or in the cloud's tags, or pass --allow-untagged-cloud")
	}
	cloud.Initialize(clientbuilder.SimpleControllerClientBuilder{ClientConfig: s.Config}, ctx.Done())
	if user, ok := cloud.(cloudprovider.InformerUser); ok {
		user.SetInformers(config.Informers)
	}
	config.Informers.StartWithContext(ctx)
	return inspect(cloud, s.flags.idPrefixes), nil
}
