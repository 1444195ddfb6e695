package apiserver

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	"github.com/headroom-dev/headroom/internal/controller/cloud"
)

// term implements controller.Term. Controllers get it once, and it follows this replica from one term to the next.
type term struct {
	kube kubernetes.Interface
	// inStep reports whether this replica leads, and its model follows the host.
	inStep func() bool
	// cloud is nil if there is none.
	cloud *cloud.Link

	mu sync.Mutex
	// factory is nil between terms.
	factory *termFactory
}

// begin starts a term that lasts until ctx ends. end then lets go of what the controllers cached.
func (t *term) begin(ctx context.Context) (end func()) {
	t.set(t.newFactory(ctx))
	endCloud := t.cloud.Begin(ctx)
	return func() {
		endCloud()
		t.set(nil)
	}
}

func (t *term) newFactory(ctx context.Context) *termFactory {
	return &termFactory{informers.NewSharedInformerFactoryWithOptions(t.kube, 0, informers.WithTransform(dropBulk)), ctx}
}

func (t *term) set(factory *termFactory) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.factory = factory
}

func (t *term) get() *termFactory {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.factory
}

// Informers implements controller.Term.
func (t *term) Informers() informers.SharedInformerFactory {
	if factory := t.get(); factory != nil {
		return factory
	}
	idle := t.newFactory(context.Background())
	idle.SharedInformerFactory.Shutdown()
	return idle
}

// Current implements controller.Term.
func (t *term) Current() bool {
	factory := t.get()
	return factory != nil && factory.term.Err() == nil && t.inStep()
}

// termFactory runs its informers for the whole term, so that no controller can stop those that it shares with another.
type termFactory struct {
	informers.SharedInformerFactory
	term context.Context
}

func (f *termFactory) Start(<-chan struct{}) { f.SharedInformerFactory.StartWithContext(f.term) }
func (f *termFactory) StartWithContext(context.Context) {
	f.SharedInformerFactory.StartWithContext(f.term)
}
func (f *termFactory) Shutdown() {}

// dropBulk is a cache.TransformFunc, which is untyped.
func dropBulk(object any) (any, error) {
	if meta, ok := object.(metav1.Object); ok {
		meta.SetManagedFields(nil)
	}
	if node, ok := object.(*corev1.Node); ok {
		node.Status.Images = nil
	}
	return object, nil
}
