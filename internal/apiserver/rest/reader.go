// Package rest puts the API server's generic registry on top of a store.
package rest

import (
	"context"

	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Resource describes how one kind is served.
type Resource struct {
	Plural, Singular string
	ShortNames       []string
	Namespaced       bool
	New, NewList     func() runtime.Object
	Table            rest.TableConvertor
	// Fields returns an object's selectable fields other than its name and namespace. It may be nil.
	Fields func(runtime.Object) fields.Set
}

// Reader serves get, list and watch.
type Reader struct {
	rest.TableConvertor
	resource Resource
	store    *registry.Store
}

var _ interface {
	rest.Storage
	rest.Scoper
	rest.Getter
	rest.Lister
	rest.Watcher
	rest.SingularNameProvider
	rest.ShortNamesProvider
	rest.CategoriesProvider
} = (*Reader)(nil)

// NewReader serves a resource from backend, whose keys start with "/" and the plural name.
func NewReader(resource Resource, backend storage.Interface) *Reader {
	prefix := "/" + resource.Plural
	store := &registry.Store{
		NewFunc:                  resource.New,
		NewListFunc:              resource.NewList,
		DefaultQualifiedResource: v1alpha1.Resource(resource.Plural),
		Storage:                  registry.DryRunnableStorage{Storage: backend},
		KeyRootFunc:              func(context.Context) string { return prefix },
		KeyFunc: func(ctx context.Context, name string) (string, error) {
			return registry.NoNamespaceKeyFunc(ctx, prefix, name)
		},
		PredicateFunc: func(label labels.Selector, field fields.Selector) storage.SelectionPredicate {
			return storage.SelectionPredicate{Label: label, Field: field, GetAttrs: resource.attributes}
		},
	}
	if resource.Namespaced {
		store.KeyRootFunc = func(ctx context.Context) string { return registry.NamespaceKeyRootFunc(ctx, prefix) }
		store.KeyFunc = func(ctx context.Context, name string) (string, error) {
			return registry.NamespaceKeyFunc(ctx, prefix, name)
		}
	}
	return &Reader{TableConvertor: resource.Table, resource: resource, store: store}
}

func (r Resource) attributes(object runtime.Object) (labels.Set, fields.Set, error) {
	attributes := storage.DefaultClusterScopedAttr
	if r.Namespaced {
		attributes = storage.DefaultNamespaceScopedAttr
	}
	labelSet, fieldSet, err := attributes(object)
	if err == nil && r.Fields != nil {
		fieldSet = generic.MergeFieldsSets(fieldSet, r.Fields(object))
	}
	return labelSet, fieldSet, err
}

// New implements rest.Storage.
func (r *Reader) New() runtime.Object { return r.resource.New() }

// Destroy implements rest.Storage. The backend is not the reader's to close.
func (r *Reader) Destroy() {}

// NewList implements rest.Lister.
func (r *Reader) NewList() runtime.Object { return r.resource.NewList() }

// NamespaceScoped implements rest.Scoper.
func (r *Reader) NamespaceScoped() bool { return r.resource.Namespaced }

// GetSingularName implements rest.SingularNameProvider.
func (r *Reader) GetSingularName() string { return r.resource.Singular }

// ShortNames implements rest.ShortNamesProvider.
func (r *Reader) ShortNames() []string { return r.resource.ShortNames }

// Categories implements rest.CategoriesProvider.
func (r *Reader) Categories() []string { return []string{"headroom"} }

// Get implements rest.Getter.
func (r *Reader) Get(ctx context.Context, name string, options *metav1.GetOptions) (runtime.Object, error) {
	return r.store.Get(ctx, name, options)
}

// List implements rest.Lister.
func (r *Reader) List(ctx context.Context, options *metainternalversion.ListOptions) (runtime.Object, error) {
	return r.store.List(ctx, options)
}

// Watch implements rest.Watcher.
func (r *Reader) Watch(ctx context.Context, options *metainternalversion.ListOptions) (watch.Interface, error) {
	return r.store.Watch(ctx, options)
}
