package poolset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/poolset"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// memo spares a set's next pass the work that this one did. Losing it costs only time.
type memo struct {
	uid               types.UID
	template, service original
	pools             map[string]*poolMemo
}

// original is an object that is copied. version is what the cache held when it was read, so it is no older than that.
type original struct {
	*unstructured.Unstructured
	version string
}

// pass is one look at a set.
type pass struct {
	*run
	*blueprint
	key     kinds.Key
	version model.EventVersion
	memo    *memo
	choice  poolset.Choice
	now     time.Time
	sites   map[string]*poolset.Site
	// halted says why nothing may be written, and noService why no Service may.
	halted, noService *obstacle

	writes int
	// again is how soon the set needs another look if nothing changes, or 0.
	again  time.Duration
	faults []error
}

func (r *run) sync(ctx context.Context, key kinds.Key) error {
	p := &pass{run: r, key: key, now: r.engine.Now()}
	var record *model.PoolSet
	var active bool
	r.engine.Read(func(c *model.Cluster) {
		if record, active = c.PoolSets.Get(key.Namespace, key.Name), c.Scaling.Active(key.Namespace); record != nil {
			p.sites, p.halted = poolset.Sites(c), halt(c)
		}
	})
	if record == nil || record.Value == nil {
		r.memos.Delete(key)
		r.fitter.ask(key, nil)
		return nil
	}
	if !r.Term.Current() {
		r.due.AddAfter(key, time.Second)
		return nil
	}
	set := &record.Value.Object
	p.blueprint, p.version, p.choice = newBlueprint(set), record.Version(), poolset.NewChoice(set.Spec.Pools, set.Spec.PoolSelector)
	switch held := slices.Contains(set.Finalizers, v1alpha1.FinalizerPoolSet); {
	case set.DeletionTimestamp != nil && held:
		return p.finalize(ctx, active)
	case set.DeletionTimestamp != nil || !active:
		return nil
	case !held:
		// The change brings the set back here.
		return p.editSet(ctx, func(live *v1alpha1.PoolSet) {
			if live.DeletionTimestamp == nil && !slices.Contains(live.Finalizers, v1alpha1.FinalizerPoolSet) {
				live.Finalizers = append(live.Finalizers, v1alpha1.FinalizerPoolSet)
			}
		})
	}

	known, _ := r.memos.Load(key)
	if p.memo, _ = known.(*memo); p.memo == nil || p.memo.uid != set.UID {
		p.memo = &memo{uid: set.UID}
		r.memos.Store(key, p.memo)
	}
	if err := p.readOriginals(ctx); err != nil {
		return err
	}
	p.report(p.visitPools(ctx))
	if p.again > 0 {
		r.due.AddAfter(key, p.again)
	}
	return errors.Join(p.faults...)
}

func halt(c *model.Cluster) *obstacle {
	if c.Scaling.Withdrawn {
		return &obstacle{"Withdrawn", "Headroom is being uninstalled; the workloads stay as they are"}
	}
	if unread := c.Unread().Among("", model.InputNodes); len(unread) > 0 {
		return &obstacle{"Unread", "could not read " + strings.Join(unread, "; ")}
	}
	return nil
}

func (p *pass) lookAgain(after time.Duration) {
	if p.again == 0 || after < p.again {
		p.again = after
	}
}

// mayWrite counts a write, unless the pass has had its share or is out of date. Either way another pass follows.
func (p *pass) mayWrite() bool {
	p.lookAgain(gather)
	p.writes++
	if p.writes > writesPerPass {
		p.lookAgain(time.Millisecond)
		return false
	}
	record := p.sets().Get(p.key.Namespace, p.key.Name)
	return p.Term.Current() && record.Version() == p.version && record.Value.Object.DeletionTimestamp == nil
}

func (p *pass) editSet(ctx context.Context, change func(*v1alpha1.PoolSet)) error {
	return kube.Edit(ctx, p.Headroom.HeadroomV1alpha1().PoolSets(p.key.Namespace), p.key.Name, func(live *v1alpha1.PoolSet) error {
		if live.UID == p.set.UID {
			change(live)
		}
		return nil
	})
}

// finalize deletes the copies of a set that a user deleted. It asks the host for them, as the caches may lack the newest.
func (p *pass) finalize(ctx context.Context, namespaceActive bool) error {
	if namespaceActive && !slices.Contains(p.set.Finalizers, metav1.FinalizerOrphanDependents) {
		for _, k := range []*kind{services, kindOf(p.set)} {
			list, err := p.objects.Resource(k.resource).Namespace(p.key.Namespace).List(ctx, metav1.ListOptions{LabelSelector: v1alpha1.LabelPoolSet + "=" + p.key.Name})
			if err != nil {
				return err
			}
			for i := range list.Items {
				if c := newChild(k, &list.Items[i]); c.set == p.key.Name {
					p.faults = append(p.faults, p.remove(ctx, k, c, "the set is being deleted"))
				}
			}
		}
	}
	if err := errors.Join(p.faults...); err != nil {
		p.Events.Eventf(p.set, corev1.EventTypeWarning, reasonWriteRefused, "Cannot delete all copies: %s; --cascade=orphan leaves them", brief(err))
		return err
	}
	return p.editSet(ctx, func(live *v1alpha1.PoolSet) {
		live.Finalizers = slices.DeleteFunc(live.Finalizers, func(name string) bool { return name == v1alpha1.FinalizerPoolSet })
	})
}

// readOriginals brings the template and the Service up to date, and notes if one cannot be copied.
func (p *pass) readOriginals(ctx context.Context) error {
	k, spec := kindOf(p.set), &p.set.Spec
	if err := p.read(ctx, k, spec.TemplateRef.Name, &p.memo.template); err != nil {
		return err
	}
	switch template := p.memo.template.Unstructured; {
	case p.halted != nil:
	case template == nil:
		p.halted = &obstacle{"TemplateNotFound", fmt.Sprintf("there is no %s %s; nothing is changed until there is", k.name, spec.TemplateRef.Name)}
	case newChild(k, template).set != "":
		p.halted = &obstacle{"InvalidTemplate", fmt.Sprintf("%s %s is itself a PoolSet's copy; name the original", k.name, spec.TemplateRef.Name)}
	}
	if spec.ServiceRef == nil {
		p.memo.service = original{}
		return nil
	}
	name := spec.ServiceRef.Name
	if err := p.read(ctx, services, name, &p.memo.service); err != nil {
		return err
	}
	if service := p.memo.service.Unstructured; service == nil {
		p.noService = &obstacle{"ServiceNotFound", fmt.Sprintf("there is no Service %s; no Service is changed until there is", name)}
	} else if selector, _, _ := unstructured.NestedStringMap(service.Object, services.selector...); len(selector) == 0 || newChild(services, service).set != "" {
		p.noService = &obstacle{"InvalidService", fmt.Sprintf("Service %s has no selector, or is itself a PoolSet's copy; name one that selects the template's pods", name)}
	}
	return nil
}

func (p *pass) read(ctx context.Context, k *kind, name string, into *original) error {
	cached := p.caches[k].version(p.key.Namespace, name)
	if cached == nil {
		*into = original{}
		return nil
	}
	if into.Unstructured != nil && into.GetUID() == cached.GetUID() && into.version == cached.GetResourceVersion() {
		return nil
	}
	object, err := p.objects.Resource(k.resource).Namespace(p.key.Namespace).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		*into = original{}
	case err != nil:
		return err
	default:
		*into = original{object, cached.GetResourceVersion()}
	}
	return nil
}

// readVersion is empty for an original that does not exist.
func (o original) readVersion() string {
	if o.Unstructured == nil {
		return ""
	}
	return o.GetResourceVersion()
}
