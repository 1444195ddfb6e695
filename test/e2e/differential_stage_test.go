package e2e

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// stage holds one random cluster after another. There are a thousand, so it keeps its namespaces, speaks protobuf, and watches instead of asking.
type stage struct {
	fixture.Setting
	kube                          kubernetes.Interface
	pods, claims, volumes, quotas cache.Store
	// changed gets a signal after one of those has changed.
	changed chan struct{}
	// used holds the resources of which the present cluster has objects, each with its namespace.
	used sync.Map
}

type collection struct {
	schema.GroupVersionResource
	namespace string
}

func newStage(t *testing.T) *stage {
	config := rest.CopyConfig(cluster.Config)
	config.ContentType = runtime.ContentTypeProtobuf
	s := &stage{Setting: fixture.Setting{Namespace: namespace(t), Other: namespace(t)}, kube: kubernetes.NewForConfigOrDie(config), changed: make(chan struct{}, 1)}
	host, err := s.kube.Discovery().ServerVersion()
	check(t, err)
	s.ClassesServeResources = version.MustParseMajorMinor(host.Major + "." + strings.TrimSuffix(host.Minor, "+")).AtLeast(version.MajorMinor(1, 36))
	for _, class := range fixture.RandomClasses(s.Setting) {
		create(t, class)
	}

	factory := informers.NewSharedInformerFactory(s.kube, 0)
	signal := func(any) {
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}
	follow := func(informer cache.SharedIndexInformer) cache.Store {
		_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: signal, DeleteFunc: signal, UpdateFunc: func(_, o any) { signal(o) }})
		check(t, err)
		return informer.GetStore()
	}
	core := factory.Core().V1()
	s.pods, s.claims = follow(core.Pods().Informer()), follow(core.PersistentVolumeClaims().Informer())
	s.volumes, s.quotas = follow(core.PersistentVolumes().Informer()), follow(core.ResourceQuotas().Informer())
	factory.Start(t.Context().Done())
	factory.WaitForCacheSync(t.Context().Done())
	return s
}

// within reports whether a condition on what the stage watches comes to hold in some time.
func (s *stage) within(limit time.Duration, holds func() bool) bool {
	for timeout := time.After(limit); !holds(); {
		select {
		case <-s.changed:
		case <-timeout:
			return false
		}
	}
	return true
}

func (s *stage) await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if !s.within(patience, holds) {
		t.Fatal("waited in vain for " + what)
	}
}

// stored returns an object of a store, or an empty one.
func stored[T any](store cache.Store, namespace, name string) *T {
	if object, exists, _ := store.GetByKey(cache.NewObjectName(namespace, name).String()); exists {
		return object.(*T)
	}
	return new(T)
}

// post creates an object, and fills in what the host has added.
func (s *stage) post(ctx context.Context, object fixture.Object) error {
	kinds, _, err := scheme.Scheme.ObjectKinds(object)
	if err != nil {
		return err
	}
	resource, _ := meta.UnsafeGuessKindToResource(kinds[0])
	client := map[string]rest.Interface{"": s.kube.CoreV1().RESTClient(), "apps": s.kube.AppsV1().RESTClient(),
		"storage.k8s.io": s.kube.StorageV1().RESTClient(), resourcev1.GroupName: s.kube.ResourceV1().RESTClient()}[resource.Group]
	s.used.Store(collection{resource, object.GetNamespace()}, client)
	given := object.DeepCopyObject()
	err = client.Post().NamespaceIfScoped(object.GetNamespace(), object.GetNamespace() != "").Resource(resource.Resource).Body(given).Do(ctx).Into(object)
	if claim, ok := object.(*resourcev1.ResourceClaim); ok && err == nil {
		claim.Status = given.(*resourcev1.ResourceClaim).Status
		_, err = s.kube.ResourceV1().ResourceClaims(claim.Namespace).UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	}
	return err
}

func (s *stage) create(t *testing.T, objects ...fixture.Object) {
	t.Helper()
	for _, object := range objects {
		if err := s.post(t.Context(), object); err != nil {
			t.Fatalf("creating %s %s: %v", reflect.TypeOf(object).Elem().Name(), object.GetName(), err)
		}
	}
}

// provision does a CSI driver's part, and waits for kube-controller-manager to bind the claim.
func (s *stage) provision(t *testing.T, claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) {
	t.Helper()
	pv.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
	s.create(t, pv)
	s.await(t, "claim "+claim.Name+" to be bound", func() bool {
		return stored[corev1.PersistentVolumeClaim](s.claims, claim.Namespace, claim.Name).Status.Phase == corev1.ClaimBound
	})
}

// set makes a cluster that lasts until the test ends. The nodes come last: once Headroom shows those, it and the scheduler have heard of the rest.
func (s *stage) set(t *testing.T, c *fixture.RandomCluster) {
	t.Cleanup(func() { s.strike(t, c) })
	for _, pool := range c.Pools {
		if pool.MaxSize > 0 {
			_, err := api.NodePools().Create(t.Context(), &v1alpha1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: pool.Name}, Spec: v1alpha1.NodePoolSpec{MaxSize: &pool.MaxSize}}, metav1.CreateOptions{})
			check(t, err)
		}
	}
	if c.Set != nil {
		s.create(t, c.Set.DeepCopy())
	}
	for _, bound := range c.Bound {
		s.create(t, bound.Claim)
	}
	s.create(t, c.Objects...)
	for _, bound := range c.Bound {
		s.provision(t, bound.Claim, bound.Volume)
	}
	for _, pod := range c.Pods {
		s.create(t, pod)
	}
	s.await(t, "the free volumes to be available", func() bool {
		return !slices.ContainsFunc(c.Objects, func(o fixture.Object) bool {
			_, free := o.(*corev1.PersistentVolume)
			return free && stored[corev1.PersistentVolume](s.volumes, "", o.GetName()).Status.Phase != corev1.VolumeAvailable
		})
	})
	if c.Quota != nil {
		s.impose(t, c)
	}
	pools := map[string]string{}
	for _, node := range c.Nodes {
		s.create(t, node)
		pools[node.Name] = node.Labels[fixture.PoolKey]
	}
	for _, pool := range c.Pools {
		pods := len(slices.DeleteFunc(slices.Clone(c.Pods), func(pod *corev1.Pod) bool { return pools[pod.Spec.NodeName] != pool.Name }))
		expect(t, "pool/"+pool.Name, "{.status.nodes.total} {.status.requested.pods}", fmt.Sprint(pool.Nodes, pods))
	}
}

// impose creates the quota, and waits until it counts this cluster's objects and none of the last one's.
func (s *stage) impose(t *testing.T, c *fixture.RandomCluster) {
	in := func(store cache.Store) (own, others int64) {
		for _, object := range store.List() {
			if o := object.(metav1.Object); o.GetNamespace() == c.Namespace && strings.Contains(o.GetName(), c.Name+"-") {
				own++
			} else if o.GetNamespace() == c.Namespace {
				others++
			}
		}
		return own, others
	}
	s.await(t, "the last cluster's claims to go", func() bool { _, others := in(s.claims); return others == 0 })
	counted := func() bool {
		used := stored[corev1.ResourceQuota](s.quotas, c.Namespace, c.Quota.Name).Status.Used
		pods, _ := in(s.pods)
		claims, _ := in(s.claims)
		return len(used) == len(c.Quota.Spec.Hard) && used.Pods().Value() == pods && used.Name(corev1.ResourcePersistentVolumeClaims, "").Value() == claims
	}
	// The controller counts a new quota once, and may not have heard of every pod by then.
	eventually(t, func() error {
		s.create(t, c.Quota.DeepCopy())
		if s.within(2*time.Second, counted) {
			return nil
		}
		check(t, s.kube.CoreV1().ResourceQuotas(c.Namespace).Delete(t.Context(), c.Quota.Name, metav1.DeleteOptions{}))
		return errors.New("the quota was not counted right")
	})
}

// strike deletes a cluster: first the nodes, so that no pending pod takes the room of those that go.
func (s *stage) strike(t *testing.T, c *fixture.RandomCluster) {
	ctx := context.Background()
	for _, first := range []string{"nodes", "resourcequotas", "pods", ""} {
		for key, client := range s.used.Range {
			if used := key.(collection); first == "" || used.Resource == first {
				request := client.(rest.Interface).Delete().NamespaceIfScoped(used.namespace, used.namespace != "").Resource(used.Resource)
				if used.namespace == "" {
					request = request.Param("labelSelector", fixture.RandomKey)
				}
				check(t, request.Body(metav1.NewDeleteOptions(0)).Do(ctx).Error())
				s.used.Delete(key)
			}
		}
	}
	for _, pool := range c.Pools {
		if pool.MaxSize > 0 {
			check(t, api.NodePools().Delete(ctx, pool.Name, metav1.DeleteOptions{}))
		}
	}
}
