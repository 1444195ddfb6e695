// Package upgrades holds the controllers that upgrade nodes' own pods without waiting for nodes that are offline:
// daemon-pod-updater-controller and static-pod-set-controller. Package rollout makes their plans.
package upgrades

import (
	"context"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// view follows some objects, and keeps only a record of each.
type view[R any] struct{ informer cache.SharedIndexInformer }

// kept has the metadata that an informer needs. Its record is nil for an object of no interest.
type kept[R any] struct {
	metav1.ObjectMeta
	record *R
}

// follow runs a new informer until ctx ends. changed is told of each object whose record has changed.
func follow[O metav1.Object, R any](ctx context.Context, informer cache.SharedIndexInformer, compact func(O) *R, changed func(cache.ObjectName)) view[R] {
	notify := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			changed(name)
		}
	}
	notifyIfKept := func(object any) {
		if k, ok := object.(*kept[R]); !ok || k.record != nil {
			notify(object)
		}
	}
	// These two fail only on an informer that has been started.
	_ = informer.SetTransform(func(object any) (any, error) {
		if o, ok := object.(O); ok {
			return &kept[R]{metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName(), ResourceVersion: o.GetResourceVersion()}, compact(o)}, nil
		}
		return object, nil
	})
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: notifyIfKept, DeleteFunc: notifyIfKept, UpdateFunc: func(before, after any) {
		if !reflect.DeepEqual(before.(*kept[R]).record, after.(*kept[R]).record) {
			notify(after)
		}
	}})
	go informer.RunWithContext(ctx)
	return view[R]{informer}
}

func podInformer(kube kubernetes.Interface, namespace, selector string) cache.SharedIndexInformer {
	return coreinformers.NewFilteredPodInformer(kube, namespace, 0, nil, func(options *metav1.ListOptions) { options.LabelSelector = selector })
}

func (v view[R]) synced() bool { return v.informer.HasSynced() }

// get returns an object's record, or nil.
func (v view[R]) get(name cache.ObjectName) *R {
	if object, found, _ := v.informer.GetStore().GetByKey(name.String()); found {
		return object.(*kept[R]).record
	}
	return nil
}

func (v view[R]) all() (records []*R) {
	for _, object := range v.informer.GetStore().List() {
		if record := object.(*kept[R]).record; record != nil {
			records = append(records, record)
		}
	}
	return records
}
