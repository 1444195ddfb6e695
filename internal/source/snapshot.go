package source

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-dev/headroom/internal/model"
)

// Snapshot holds a cluster's inputs as they were at one time.
type Snapshot struct {
	// Time is when it was taken. For kubectl's output, it is the newest timestamp in that, or zero if there is none.
	Time time.Time
	// Flags are those that it was saved with. They are nil for kubectl's output.
	Flags  *Flags
	Unread model.Unread
	// Completion is a shell command that prints what kubectl's output lacks. It is empty if nothing is missing.
	Completion string

	// objects holds every input but the pods.
	objects      map[model.Input]objectsByName
	pods         *pods
	declarations declarations
}

type objectsByName map[cache.ObjectName]object

func (o objectsByName) sorted() []object {
	return slices.SortedFunc(maps.Values(o), func(a, b object) int {
		return compareNames(cache.MetaObjectToName(a), cache.MetaObjectToName(b))
	})
}

func compareNames(a, b cache.ObjectName) int {
	if a.Namespace != b.Namespace {
		return strings.Compare(a.Namespace, b.Namespace)
	}
	return strings.Compare(a.Name, b.Name)
}

func newSnapshot() *Snapshot {
	s := &Snapshot{Unread: model.Unread{}, objects: map[model.Input]objectsByName{}, pods: newPods()}
	for _, row := range (Config{}).table() {
		s.objects[row.name] = objectsByName{}
	}
	return s
}

// add keeps an object in place of any other of its name. Different inputs may be added to at once.
func (s *Snapshot) add(row *input, o object) error {
	if pod, ok := o.(*corev1.Pod); ok {
		return s.pods.add(pod)
	}
	s.objects[row.name][cache.MetaObjectToName(o)] = o
	return nil
}

// Fill puts the snapshot in an empty model.
func (s *Snapshot) Fill(c *model.Cluster) {
	unread := maps.Clone(s.Unread)
	s.declarations.putIn(c)
	rows := (Config{Settings: c.Settings()}).inputs()
	piles, gaps := make([]pile, len(rows)), make([]model.Gap, len(rows))
	var compacting sync.WaitGroup
	for i, row := range rows {
		piles[i] = row.records.pile()
		compacting.Go(func() {
			for _, o := range s.objects[row.name].sorted() {
				if err := piles[i].add(o); err != nil {
					gaps[i] = unusable(cache.MetaObjectToName(o))
				}
			}
		})
	}
	// Pods come before their nodes, and depend on no other input.
	s.pods.putIn(c)
	compacting.Wait()
	for i, row := range rows {
		piles[i].putIn(c)
		if gaps[i] != (model.Gap{}) {
			unread[row.name] = gaps[i]
		}
	}
	finish(c, unread, s.namespaces())
}

// namespaces returns those that hold an object.
func (s *Snapshot) namespaces() sets.Set[string] {
	names := s.pods.namespaces()
	for _, objects := range s.objects {
		for name := range objects {
			names.Insert(name.Namespace)
		}
	}
	for _, intent := range s.declarations.Intents {
		names.Insert(intent.Namespace)
	}
	return names.Delete("")
}

// finish marks the unread inputs. A namespace that holds an object exists, even if its own record is missing.
func finish(c *model.Cluster, unread model.Unread, namespaces sets.Set[string]) {
	for name := range namespaces {
		if c.Scaling.Namespaces.Get("", name) == nil {
			c.SetNamespace(nil, &model.Namespace{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}})
		}
	}
	for input, gap := range unread {
		c.SetUnread(input, gap)
	}
}
