// Package replica lets any number of servers act as one. A Lease elects the one that
// publishes and writes. The others keep warm caches, and pass requests on to it.
package replica

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/release/install"
)

const (
	leaseDuration = 10 * time.Second
	// A leader acts for at most renewDeadline after it last sent a renewal that worked. No one else can lead that soon.
	renewDeadline = 7 * time.Second
	retryPeriod   = 700 * time.Millisecond
)

// ErrDeposed is returned by Run. What a deposed leader has in memory is out of date, so the process must end.
var ErrDeposed = errors.New("another replica has taken the Lease")

// Election is one replica's part in choosing the leader.
type Election struct {
	// Interface is the Lease. Election sees all that client-go's elector reads and writes through it.
	resourcelock.Interface
	clock clock.Clock
	// writes counts those that the leader is serving.
	writes sync.WaitGroup

	mu    sync.Mutex
	state state
	// draining is set once the replica takes no more writes.
	draining bool
	// tenure ends when the holder changes, whoever that is.
	tenure    context.Context
	endTenure context.CancelFunc
	// news is closed, and replaced, at each change of state.
	news chan struct{}
	won  chan struct{}
}

type state struct {
	holder string
	// transitions counts changes of holder. led is set once this process has held the Lease.
	transitions            int
	led, deposed, resigned bool
	// followed is set once another replica has been seen to hold it.
	followed bool
	// renewed is when the last renewal that worked was sent, and heard when the host last answered.
	renewed, heard time.Time
	// unreachable is set while calls to the host fail.
	unreachable bool
	// seen is the Lease as last read, and seenAt when it last changed.
	seen   string
	seenAt time.Time
}

// NewElection returns the election for a replica that peers can reach at address, which it must be listening on.
func NewElection(client coordinationclient.LeasesGetter, namespace, address string, clock clock.Clock) (*Election, error) {
	// Whoever listens on an address knows that the last process to do so is gone, and may carry on its Lease at once.
	host, err := os.Hostname()
	e := &Election{clock: clock, news: make(chan struct{}), won: make(chan struct{}), Interface: &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: namespace, Name: install.Name}, Client: client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + address},
	}}
	e.tenure, e.endTenure = context.WithCancel(context.Background())
	return e, err
}

// Won is closed once this replica leads.
func (e *Election) Won() <-chan struct{} { return e.won }

// Run takes part until ctx ends or the replica is deposed. A leader that only lost touch with the host carries on when that returns.
func (e *Election) Run(ctx context.Context) error {
	for ctx.Err() == nil && !e.now().deposed {
		round, stop := context.WithCancel(ctx)
		leaderelection.RunOrDie(round, leaderelection.LeaderElectionConfig{
			Lock: e, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod, Name: install.Name,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(context.Context) {}, OnStoppedLeading: func() {},
				OnNewLeader: func(string) {
					if e.now().deposed {
						stop()
					}
				},
			},
		})
		stop()
	}
	if e.now().deposed {
		return ErrDeposed
	}
	return nil
}

func (e *Election) now() state {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.state
}

func (e *Election) change(change func(*state)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	before := e.state
	change(&e.state)
	close(e.news)
	e.news = make(chan struct{})
	if e.state.led && !before.led {
		close(e.won)
	}
	if e.state.holder != before.holder || e.state.resigned != before.resigned {
		e.endTenure()
		e.tenure, e.endTenure = context.WithCancel(context.Background())
	}
}

// Get implements resourcelock.Interface.
func (e *Election) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, renewDeadline/2)
	defer cancel()
	record, raw, err := e.Interface.Get(ctx)
	e.change(func(s *state) {
		s.unreachable = err != nil && !apierrors.IsNotFound(err)
		if err != nil {
			s.seen = ""
			return
		}
		s.heard = e.clock.Now()
		if s.seen != string(raw) {
			s.seen, s.seenAt = string(raw), s.heard
		}
		s.deposed = s.deposed || s.led && !s.resigned && (record.HolderIdentity != e.Identity() && record.HolderIdentity != "" || record.LeaderTransitions > s.transitions)
		s.holder, s.followed = record.HolderIdentity, s.followed || record.HolderIdentity != "" && record.HolderIdentity != e.Identity()
	})
	return record, raw, err
}

// Create implements resourcelock.Interface.
func (e *Election) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return e.write(record, func() error { return e.Interface.Create(ctx, record) })
}

// Update implements resourcelock.Interface.
func (e *Election) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return e.write(record, func() error { return e.Interface.Update(ctx, record) })
}

func (e *Election) write(record resourcelock.LeaderElectionRecord, send func() error) error {
	sent := e.clock.Now()
	switch s := e.now(); {
	case s.deposed || s.resigned:
		return errors.New("this replica no longer stands")
	case s.holder != "" && s.holder != e.Identity() && sent.Sub(s.seenAt) < leaseDuration:
		return errors.New("the host was away, so the leader gets time to renew")
	}
	err := send()
	if err == nil {
		e.change(func(s *state) {
			s.holder, s.transitions, s.led, s.renewed, s.heard, s.unreachable = e.Identity(), record.LeaderTransitions, true, sent, sent, false
		})
	}
	return err
}

// CutOff reports whether the host does not answer, and for how long it has not.
func (e *Election) CutOff() (time.Duration, bool) {
	s := e.now()
	return e.clock.Since(s.heard), s.unreachable
}

// peer returns the address of the leader, if that is another replica, and a context that ends with its tenure.
func (e *Election) peer() (address string, tenure context.Context) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.state.holder != e.Identity() {
		address = e.state.holder[strings.LastIndexByte(e.state.holder, '_')+1:]
	}
	return address, e.tenure
}
