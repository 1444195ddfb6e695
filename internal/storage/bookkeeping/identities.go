package bookkeeping

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// shardCount is part of the stored format. A shard holds about 12,000 identities.
const shardCount = 8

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

type shard struct {
	entries map[string]*entry
	dirty   bool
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

func shardName(i int) string { return fmt.Sprintf("headroom-identities-%d", i) }

// locate hashes the key, since names can hold characters that a ConfigMap's keys cannot.
func (l *Identities) locate(key string) (*shard, string) {
	sum := sha256.Sum256([]byte(key))
	return &l.shards[sum[0]%shardCount], hex.EncodeToString(sum[:12])
}

// Load reads the ledger, and creates it if it is missing.
func (l *Identities) Load(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range l.shards {
		err := update(ctx, l.client, shardName(i), func(data map[string]string) error {
			l.shards[i] = shard{entries: map[string]*entry{}}
			for id, value := range data {
				uid, created, _ := strings.Cut(value, " ")
				at, err := time.Parse(time.RFC3339, created)
				if err != nil {
					return fmt.Errorf("entry %s is damaged; remove it, and its object gets a new UID: %w", id, err)
				}
				l.shards[i].entries[id] = &entry{Identity: Identity{types.UID(uid), metav1.NewTime(at)}, stored: true}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Claim returns the identity under key, and makes one with the given creation time
// if there is none. It must not be shown to anyone until stored is true, after a Sync.
func (l *Identities) Claim(key string, created metav1.Time) (identity Identity, stored bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s, id := l.locate(key)
	e := s.entries[id]
	if e == nil {
		e = &entry{Identity: Identity{uuid.NewUUID(), created.Rfc3339Copy()}}
		s.entries[id], s.dirty = e, true
	}
	e.claimed = true
	return e.Identity, e.stored
}

// Release ends the identity under key, if there is one.
func (l *Identities) Release(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s, id := l.locate(key); s.entries[id] != nil {
		delete(s.entries, id)
		s.dirty = true
	}
}

// ReleaseUnclaimed ends the identities of objects that went away while Headroom was down.
func (l *Identities) ReleaseUnclaimed() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range l.shards {
		s := &l.shards[i]
		before := len(s.entries)
		maps.DeleteFunc(s.entries, func(_ string, e *entry) bool { return !e.claimed })
		s.dirty = s.dirty || len(s.entries) != before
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

func (l *Identities) syncShard(ctx context.Context, i int) error {
	s := &l.shards[i]
	l.mu.Lock()
	if !s.dirty {
		l.mu.Unlock()
		return nil
	}
	entries := maps.Clone(s.entries)
	s.dirty = false
	l.mu.Unlock()

	err := update(ctx, l.client, shardName(i), func(data map[string]string) error {
		clear(data)
		for id, e := range entries {
			data[id] = string(e.UID) + " " + e.Created.UTC().Format(time.RFC3339)
		}
		return nil
	})

	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		s.dirty = true
		return err
	}
	for _, e := range entries {
		e.stored = true
	}
	return nil
}
