package bookkeeping

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

const (
	// shardCount is part of the stored format.
	shardCount = 8
	// pageEntries fill most of a ConfigMap. A shard with more goes on in further ConfigMaps.
	pageEntries = 10_000
)

// Identity is what tells one life of an object from the next.
type Identity struct {
	UID     types.UID
	Created metav1.Time
}

type entry struct {
	Identity
	// stored is set once the entry is in its ConfigMap, and claimed once an object has asked for it.
	stored, claimed bool
}

// Identities remembers the UID and creation time of objects with no single source.
//
// They cannot be computed: a pool outlives each of its nodes, and one that went
// away must not come back with its old UID, or the garbage collector deletes
// whatever is then made to depend on it.
type Identities struct {
	client corev1client.ConfigMapInterface
	// syncing orders writes to the host, and is taken before mu.
	syncing sync.Mutex
	mu      sync.Mutex
	shards  [shardCount]shard
}

// NewIdentities returns a ledger that is kept in client's namespace. Call Load first.
func NewIdentities(client corev1client.ConfigMapInterface) *Identities {
	return &Identities{client: client}
}

func pageName(shard, page int) string {
	return numbered(fmt.Sprintf("headroom-identities-%d", shard), page)
}

// locate hashes the key, since names can hold characters that a ConfigMap's keys cannot.
func (l *Identities) locate(key string) (*shard, string) {
	sum := sha256.Sum256([]byte(key))
	return &l.shards[sum[0]%shardCount], hex.EncodeToString(sum[:12])
}

// Load reads the ledger, and creates it if it is missing. A damaged entry is logged and kept.
func (l *Identities) Load(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range l.shards {
		l.shards[i] = nil
		for more := true; more; {
			p, err := l.loadPage(ctx, pageName(i, len(l.shards[i])))
			if err != nil {
				return err
			}
			l.shards[i] = append(l.shards[i], p)
			_, err = l.client.Get(ctx, pageName(i, len(l.shards[i])), metav1.GetOptions{})
			if err != nil && !apierrors.IsNotFound(err) {
				return err
			}
			more = err == nil
		}
		l.shards[i].settle()
	}
	return nil
}

func (l *Identities) loadPage(ctx context.Context, name string) (p *page, err error) {
	err = update(ctx, l.client, name, func(data map[string]string) error {
		p = newPage()
		for id, value := range data {
			uid, created, _ := strings.Cut(value, " ")
			at, err := time.Parse(time.RFC3339, created)
			if err != nil || uuid.Validate(uid) != nil || limits.CheckTime(&metav1.Time{Time: at}, nil) != nil {
				klog.FromContext(ctx).Error(nil, "A stored identity is damaged; it is kept, and its object gets another. Remove the entry", "configMap", name, "entry", id)
				p.damaged[id] = value
				continue
			}
			p.entries[id] = &entry{Identity: Identity{types.UID(uid), metav1.NewTime(at)}, stored: true}
		}
		return nil
	})
	return p, err
}

// Claim returns the identity under key, and makes one with the given creation time
// if there is none. It must not be shown to anyone until stored is true, after a Sync.
func (l *Identities) Claim(key string, created metav1.Time) (identity Identity, stored bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s, id := l.locate(key)
	var e *entry
	if p := s.holder(id); p != nil {
		e = p.entries[id]
	} else {
		e = s.add(id, created)
	}
	e.claimed = true
	return e.Identity, e.stored
}

// Release ends the identity under key, if there is one.
func (l *Identities) Release(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s, id := l.locate(key)
	if p := s.holder(id); p != nil {
		delete(p.entries, id)
		p.dirty = true
	}
}

// ReleaseUnclaimed ends the identities of objects that went away while Headroom was down.
func (l *Identities) ReleaseUnclaimed() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range slices.Concat(l.shards[:]...) {
		before := len(p.entries)
		maps.DeleteFunc(p.entries, func(_ string, e *entry) bool { return !e.claimed })
		p.dirty = p.dirty || len(p.entries) != before
	}
}

// Sync stores what has changed. With no change it does not call the host.
func (l *Identities) Sync(ctx context.Context) error {
	l.syncing.Lock()
	defer l.syncing.Unlock()
	var faults []error
	for i := range l.shards {
		faults = append(faults, l.syncShard(ctx, i))
	}
	return errors.Join(faults...)
}

// syncShard stops at a failure, since Load finds a page only after the one before it.
func (l *Identities) syncShard(ctx context.Context, i int) error {
	l.mu.Lock()
	pages := slices.Clone(l.shards[i])
	l.mu.Unlock()
	for n, p := range pages {
		if err := l.syncPage(ctx, pageName(i, n), p); err != nil {
			return err
		}
	}
	return nil
}

func (l *Identities) syncPage(ctx context.Context, name string, p *page) error {
	l.mu.Lock()
	if !p.dirty {
		l.mu.Unlock()
		return nil
	}
	entries := maps.Clone(p.entries)
	p.dirty = false
	l.mu.Unlock()

	err := update(ctx, l.client, name, func(data map[string]string) error {
		maps.DeleteFunc(data, func(id, _ string) bool {
			_, damaged := p.damaged[id]
			return !damaged
		})
		for id, e := range entries {
			data[id] = string(e.UID) + " " + e.Created.UTC().Format(time.RFC3339)
		}
		return nil
	})

	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		p.dirty = true
		return err
	}
	for _, e := range entries {
		e.stored = true
	}
	return nil
}
