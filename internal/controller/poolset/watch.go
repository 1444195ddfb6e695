package poolset

import (
	"context"
	"errors"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// kind is one of the kinds that are copied.
type kind struct {
	name     string
	resource schema.GroupVersionResource
	// selector is the path of the labels by which it picks pods.
	selector []string
}

var (
	deployments  = &kind{"Deployment", appsv1.SchemeGroupVersion.WithResource("deployments"), []string{"spec", "selector", "matchLabels"}}
	statefulSets = &kind{"StatefulSet", appsv1.SchemeGroupVersion.WithResource("statefulsets"), []string{"spec", "selector", "matchLabels"}}
	services     = &kind{"Service", corev1.SchemeGroupVersion.WithResource("services"), []string{"spec", "selector"}}
)

func kindOf(set *v1alpha1.PoolSet) *kind {
	if set.Spec.TemplateRef.Kind == statefulSets.name {
		return statefulSets
	}
	return deployments
}

// kindCache holds a *child for each object that has a set's label, and of every object its UID and version.
type kindCache struct{ children, versions cache.SharedIndexInformer }

const bySet = "set"

// watch fills the caches and keeps them so until ctx ends.
func (r *run) watch(ctx context.Context, running *sync.WaitGroup) error {
	var synced []cache.InformerSynced
	for _, k := range []*kind{deployments, statefulSets, services} {
		c := &kindCache{
			children: dynamicinformer.NewFilteredDynamicInformer(r.objects, k.resource, "", 0,
				cache.Indexers{bySet: func(object any) ([]string, error) { return []string{object.(*child).setKey().String()}, nil }},
				func(options *metav1.ListOptions) { options.LabelSelector = v1alpha1.LabelPoolSet }).Informer(),
			versions: metadatainformer.NewFilteredMetadataInformer(r.names, k.resource, "", 0, cache.Indexers{}, nil).Informer(),
		}
		err := errors.Join(c.versions.SetTransform(keepVersion), c.children.SetTransform(func(object any) (any, error) {
			if whole, ok := object.(*unstructured.Unstructured); ok {
				return newChild(k, whole), nil
			}
			return object, nil
		}))
		_, childrenErr := c.children.AddEventHandler(handler(func(object metav1.Object, _ bool) {
			if key := object.(*child).setKey(); key.Name != "" {
				r.due.AddAfter(key, gather)
			}
		}))
		_, versionsErr := c.versions.AddEventHandler(handler(func(object metav1.Object, gone bool) { r.noteVersion(k, object, gone) }))
		if err := errors.Join(err, childrenErr, versionsErr); err != nil {
			return err
		}
		running.Go(func() { c.children.RunWithContext(ctx) })
		running.Go(func() { c.versions.RunWithContext(ctx) })
		r.caches[k], synced = c, append(synced, c.children.HasSynced, c.versions.HasSynced)
	}
	cache.WaitForCacheSync(ctx.Done(), synced...)
	return nil
}

func keepVersion(object any) (any, error) {
	if o, ok := object.(*metav1.PartialObjectMetadata); ok {
		o.ObjectMeta = metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name, UID: o.UID, ResourceVersion: o.ResourceVersion}
	}
	return object, nil
}

// handler tells of both versions of an object that has changed.
func handler(tell func(object metav1.Object, gone bool)) cache.ResourceEventHandler {
	return cache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { tell(object.(metav1.Object), false) },
		UpdateFunc: func(old, object any) {
			before, after := old.(metav1.Object), object.(metav1.Object)
			tell(before, before.GetUID() != after.GetUID())
			tell(after, false)
		},
		DeleteFunc: func(object any) {
			if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
				object = missed.Obj
			}
			if known, ok := object.(metav1.Object); ok {
				tell(known, true)
			}
		},
	}
}

// noteVersion has those sets looked at that copy an object, or may be waiting for its name.
func (r *run) noteVersion(k *kind, object metav1.Object, gone bool) {
	for set := range r.sets().In(object.GetNamespace()) {
		if gone || copies(set, k, object.GetName()) {
			r.due.AddAfter(set.Key(), gather)
		}
	}
}

func copies(record *model.PoolSet, k *kind, name string) bool {
	if record.Value == nil {
		return false
	}
	set := &record.Value.Object
	return k == kindOf(set) && name == set.Spec.TemplateRef.Name || k == services && set.Spec.ServiceRef != nil && name == set.Spec.ServiceRef.Name
}

// version returns the name, UID and version of an object, or nil if there is none.
func (c *kindCache) version(namespace, name string) metav1.Object {
	object, _, _ := c.versions.GetStore().GetByKey(namespace + "/" + name) // The store never fails.
	found, _ := object.(metav1.Object)
	return found
}

// childrenOf returns a set's copies, by name.
func (c *kindCache) childrenOf(set kinds.Key) map[string]*child {
	objects, _ := c.children.GetIndexer().ByIndex(bySet, set.String()) // The index exists.
	found := make(map[string]*child, len(objects))
	for _, object := range objects {
		found[object.(*child).Name] = object.(*child)
	}
	return found
}
