// Package apiserver wires the feeds, the engine and the REST layer into an API server.
package apiserver

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/kubernetes"
	logsapi "k8s.io/component-base/logs/api/v1"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/apiserver/certs"
	"github.com/headroom-dev/headroom/internal/apiserver/monitor"
	"github.com/headroom-dev/headroom/internal/apiserver/replica"
	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/controller/cloud"
	"github.com/headroom-dev/headroom/internal/controller/removal"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/source"
)

const (
	// certsEvery is how long a cleared caBundle stays so.
	certsEvery = 2 * time.Second
	// resignTime bounds the handing over of the Lease.
	resignTime = 5 * time.Second
	// exitTime is how long, after that and --shutdown-delay-duration, requests and simulations may keep the process alive.
	exitTime = 3 * time.Second
)

// parts are the pieces of a running replica.
type parts struct {
	// host may write at any time. Only the Lease and the certificates use it so.
	host     *clients
	certs    *certs.Manager
	election *replica.Election
	inputs   *source.Inputs
	engine   *engine.Engine
	leader   *leader
	server   *genericapiserver.GenericAPIServer
}

// Run serves until ctx ends.
func (o *Options) Run(ctx context.Context) error {
	if err := logsapi.ValidateAndApply(o.logs, nil); err != nil {
		return err
	}
	flags, err := o.parse()
	if err != nil {
		return err
	}
	// The background outlives ctx, so that requests still being served get current answers.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	p, err := o.assemble(ctx, background, flags)
	if err != nil {
		return err
	}

	signalled := ctx
	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error {
		wait.UntilWithContext(background, func(ctx context.Context) { o.keepCertificates(ctx, p) }, certsEvery)
		return nil
	})
	running.Go(func() error {
		loading, loaded := context.WithCancel(background)
		defer loaded()
		go func() {
			loadingGarbage.Keep(loading)
			servingGarbage.Keep(background)
		}()
		p.inputs.Run(background, p.engine.Update, func() {
			loaded()
			running.Go(func() error { return p.election.Run(background) })
			if p.engine.StandBy(background, p.election.Won()) {
				p.engine.Run(background)
			}
		})
		return nil
	})
	resigned, served := make(chan struct{}), make(chan struct{})
	running.Go(func() error {
		defer close(resigned)
		return p.lead(ctx, background)
	})
	running.Go(func() error {
		go func() { <-served; <-resigned; stop() }()
		defer close(served)
		return p.server.PrepareRun().RunWithContext(ctx)
	})
	finished := make(chan error, 1)
	go func() { finished <- running.Wait() }()
	<-resigned
	select {
	case err := <-finished:
		return err
	case <-time.After(o.shutdownDelay + exitTime):
		klog.FromContext(ctx).Info("Exiting without waiting any longer for the requests under way")
		if signalled.Err() != nil {
			return nil
		}
		return context.Cause(ctx)
	}
}

func (o *Options) assemble(ctx, background context.Context, flags parsed) (p *parts, err error) {
	p = &parts{}
	p.host, err = o.connect(nil)
	if err != nil {
		return nil, err
	}
	p.certs = certs.NewManager(p.host.kube.CoreV1(), o.namespace, clock.RealClock{})
	if err := p.certs.Sync(ctx); err != nil {
		return nil, fmt.Errorf("does the namespace %s exist, with Headroom's RBAC? %w", o.namespace, err)
	}
	peerAddress, err := o.peerAddress()
	if err != nil {
		return nil, err
	}
	p.election, err = replica.NewElection(p.host.kube.CoordinationV1(), o.namespace, peerAddress, clock.RealClock{})
	if err != nil {
		return nil, err
	}
	fenced, err := o.connect(p.election.Fence)
	if err != nil {
		return nil, err
	}

	p.inputs = &source.Inputs{Kube: fenced.kube, Dynamic: fenced.dynamic, Metadata: fenced.metadata,
		Settings: flags.settings, Namespace: o.namespace, AutoscalerStatus: flags.autoscalerStatus}
	p.engine = engine.New(engine.Config{Settings: flags.settings, ConfigMaps: fenced.kube.CoreV1().ConfigMaps(o.namespace), Clock: clock.RealClock{},
		Current: func() bool {
			_, cutOff := p.election.CutOff()
			return p.election.Leads() && !cutOff && !p.inputs.Lagging()
		}})
	router := replica.NewRouter(p.election, struct {
		*engine.Engine
		*source.Inputs
	}{p.engine, p.inputs}, p.certs)
	p.server, err = o.newServer(ctx, p, router)
	if err != nil {
		return nil, err
	}
	names := sets.List(flags.settings.Controllers)
	legacyregistry.CustomMustRegister(monitor.NewCollector(p.engine, monitor.Replica{Leads: p.election.Leads, Stale: router.Stale, Controllers: names}))
	p.leader, err = o.newLeader(background, p, names, fenced)
	return p, err
}

func (o *Options) newLeader(ctx context.Context, p *parts, names []string, fenced *clients) (*leader, error) {
	// The controllers' informers get a rate of their own too.
	kube, err := kubernetes.NewForConfig(fenced.config)
	if err != nil {
		return nil, err
	}
	present := &term{kube: kube, inStep: p.engine.Current}
	present.cloud = o.cloud.Connect(cloud.Server{Config: fenced.config, Namespace: o.namespace, Term: present,
		Read: p.engine.Read, Update: p.engine.Update, Clock: clock.RealClock{}})
	built, err := newControllers(builtin.NewContext(ctx, p.engine, present), o.registry, names, fenced.config, p.server, present)
	if err != nil {
		return nil, err
	}
	uninstall := &withdrawal{built, p.engine, fenced.kube.CoreV1().ConfigMaps(o.namespace)}
	beside := func(ctx context.Context) {
		var sweeping sync.WaitGroup
		defer sweeping.Wait()
		if built[model.PoolAutoscaler].Controller == nil {
			sweeping.Go(func() { removal.Sweep(ctx, kube.CoreV1().Nodes(), p.engine) })
		}
		uninstall.run(ctx)
	}
	return &leader{controllers: built, term: present, await: p.election.AwaitTerm, beside: beside, clock: clock.RealClock{}}, nil
}

// peerAddress returns where other replicas reach this one. A replica on loopback stays on loopback.
func (o *Options) peerAddress() (_ string, err error) {
	address := o.generic.SecureServing.BindAddress
	if o.advertise != nil {
		address = o.advertise
	} else if address.IsUnspecified() {
		address, err = utilnet.ResolveBindAddress(address)
		if err != nil {
			return "", fmt.Errorf("pass --advertise-address: %w", err)
		}
	}
	return net.JoinHostPort(address.String(), strconv.Itoa(o.generic.SecureServing.BindPort)), nil
}

// lead runs the controllers while this replica leads, and hands the Lease over when ctx ends.
func (p *parts) lead(ctx, background context.Context) (err error) {
	select {
	case <-p.engine.Ready():
		err = p.leader.run(ctx)
	case <-ctx.Done():
	}
	resigning, cancel := context.WithTimeout(background, resignTime)
	defer cancel()
	if err := p.election.Resign(resigning); err != nil {
		klog.FromContext(ctx).Error(err, "Cannot hand the Lease over; it will run out")
	}
	return err
}

func (o *Options) keepCertificates(ctx context.Context, p *parts) {
	err := p.certs.Sync(ctx)
	if err == nil && !o.ownCertificate() {
		err = p.certs.Publish(ctx, p.host.dynamic, o.namespace)
	}
	if err != nil && ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, "Cannot check the certificates")
	}
}
