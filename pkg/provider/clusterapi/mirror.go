package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"
)

// answerLife is how long an answer that no watch keeps current is used. That makes one read serve a whole scan.
const answerLife = 2 * time.Second

var errUnserved = errors.New("the management cluster does not serve that kind")

// mirror follows one kind with a watch. An informer would go on serving what it has while
// it is cut off. A mirror lists again when it is next asked, and so says when it cannot.
type mirror struct {
	*view
	kind schema.GroupKind
	// listing lets one caller at a time fill the mirror.
	listing sync.Mutex

	mu       sync.Mutex
	resource dynamic.NamespaceableResourceInterface
	objects  map[types.NamespacedName]*object
	fault    error
	listed   time.Time
	watching bool
}

// cached returns the objects in the view's scope.
func (m *mirror) cached(ctx context.Context) ([]*object, error) {
	m.listing.Lock()
	defer m.listing.Unlock()
	m.mu.Lock()
	current := m.watching || m.clock.Since(m.listed) < answerLife
	m.mu.Unlock()
	if !current {
		m.fill(ctx)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.objects)), m.fault
}

func (m *mirror) fill(ctx context.Context) {
	objects, version, err := m.list(ctx, metav1.ListOptions{})
	var events watch.Interface
	if err == nil {
		events = m.watch(ctx, version)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.objects, m.fault, m.listed, m.watching = map[types.NamespacedName]*object{}, err, m.clock.Now(), events != nil
	for _, o := range objects {
		m.objects[o.key()] = o
	}
	if events != nil {
		go m.follow(events)
	}
}

// watch returns nil if it is refused, as under an older role. Then each scan lists.
func (m *mirror) watch(ctx context.Context, version string) watch.Interface {
	client, err := m.client(ctx)
	if err != nil {
		return nil
	}
	// The watch outlasts the call that opens it, but must not hold that up.
	life, end := context.WithCancel(m.life)
	defer context.AfterFunc(ctx, end)()
	events, err := client.Namespace(m.scope.namespace).Watch(life, metav1.ListOptions{ResourceVersion: version})
	if err != nil {
		end()
		return nil
	}
	return endedWatch{events, end}
}

// endedWatch is a watch with a context of its own.
type endedWatch struct {
	watch.Interface
	end context.CancelFunc
}

func (w endedWatch) Stop() {
	w.Interface.Stop()
	w.end()
}

func (m *mirror) follow(events watch.Interface) {
	defer events.Stop()
	for event := range events.ResultChan() {
		if !m.apply(event) {
			break
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.watching, m.listed = false, time.Time{}
}

// apply reports whether the watch can go on.
func (m *mirror) apply(event watch.Event) bool {
	item, ok := event.Object.(*unstructured.Unstructured)
	if !ok || event.Type == watch.Error {
		return false
	}
	o, err := decode(item)
	if err != nil {
		return false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if event.Type == watch.Deleted || !m.keeps(o) {
		delete(m.objects, o.key())
	} else if known := m.objects[o.key()]; known == nil || !newer(known, o) {
		m.objects[o.key()] = o
	}
	return true
}

// learn takes in objects that were read or written past the watch, so that no later answer is older.
func (m *mirror) learn(objects ...*object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, o := range objects {
		// One that is not there may have been deleted since.
		if known := m.objects[o.key()]; known != nil && newer(o, known) {
			m.objects[o.key()] = o
		}
	}
}

func newer(a, b *object) bool {
	order, err := resourceversion.CompareResourceVersion(a.ResourceVersion, b.ResourceVersion)
	return err == nil && order > 0
}

func (m *mirror) keeps(o *object) bool { return m.kind.Group != apiGroup || m.scope.covers(o.home()) }

// fresh asks the management cluster.
func (m *mirror) fresh(ctx context.Context, only metav1.ListOptions) ([]*object, error) {
	objects, _, err := m.list(ctx, only)
	m.learn(objects...)
	return objects, err
}

func (m *mirror) list(ctx context.Context, only metav1.ListOptions) (objects []*object, version string, _ error) {
	client, err := m.client(ctx)
	if err == nil {
		err = pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			page, err := client.Namespace(m.scope.namespace).List(ctx, options)
			if err == nil {
				version = page.GetResourceVersion()
			}
			return page, err
		}).EachListItem(ctx, only, func(item runtime.Object) error {
			o, err := decode(item.(*unstructured.Unstructured))
			if err == nil && m.keeps(o) {
				objects = append(objects, o)
			}
			return err
		})
	}
	if apierrors.IsNotFound(err) {
		m.mu.Lock()
		m.resource = nil // The version is no longer served.
		m.mu.Unlock()
	}
	if err != nil {
		return nil, "", fmt.Errorf("listing %s: %w", m.kind, err)
	}
	return objects, version, nil
}

// client finds the most preferred version that has the kind.
func (m *mirror) client(ctx context.Context) (dynamic.NamespaceableResourceInterface, error) {
	m.mu.Lock()
	known := m.resource
	m.mu.Unlock()
	if known != nil {
		return known, nil
	}
	var served metav1.APIGroup
	if err := m.discovery.Get().AbsPath("/apis", m.kind.Group).Do(ctx).Into(&served); apierrors.IsNotFound(err) {
		return nil, errUnserved
	} else if err != nil {
		return nil, err
	}
	for _, version := range served.Versions {
		var list metav1.APIResourceList
		if err := m.discovery.Get().AbsPath("/apis", version.GroupVersion).Do(ctx).Into(&list); err != nil {
			return nil, err
		}
		for _, resource := range list.APIResources {
			if resource.Kind == m.kind.Kind && !strings.Contains(resource.Name, "/") {
				m.mu.Lock()
				defer m.mu.Unlock()
				m.resource = m.dynamic.Resource(schema.GroupVersionResource{Group: m.kind.Group, Version: version.Version, Resource: resource.Name})
				return m.resource, nil
			}
		}
	}
	return nil, errUnserved
}
