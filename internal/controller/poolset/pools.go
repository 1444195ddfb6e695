package poolset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/poolset"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// poolMemo is what is remembered about a set's copies in one pool.
type poolMemo struct {
	madeFrom          ingredients
	workload, service target
	// emptied is when the pool was first seen to have gone with its last node, or zero.
	emptied time.Time
}

// ingredients is all that a pool's copies are made from.
type ingredients struct {
	generation        int64
	template, service string
	site              *poolset.Site
}

// outcome is how a set stands in one pool.
type outcome struct {
	pool              string
	fate              fate
	site              *poolset.Site
	workload, service *child
	// wanted is the number of replicas of a workload that is yet to be made.
	wanted int32
	// inLine is set if the workload is as the set asks.
	inLine bool
	// blocked is nil if there is nothing to say. excused is set if the set is ready without this pool.
	blocked *obstacle
	excused bool
}

// visitPools does what is due in each pool that is chosen or has a copy, in order of name.
func (p *pass) visitPools(ctx context.Context) (all []*outcome) {
	workloads, copiedServices := p.caches[kindOf(p.set)].childrenOf(p.key), p.caches[services].childrenOf(p.key)
	names, records := sets.KeySet(p.sites), map[string]*record{}
	for _, children := range []map[string]*child{copiedServices, workloads} {
		for _, c := range children {
			if c.record != nil {
				names.Insert(c.record.Pool)
				records[c.record.Pool] = c.record
			}
		}
	}
	var chosen int
	for _, pool := range sets.List(names) {
		var deleted types.UID
		if records[pool] != nil {
			p.engine.Read(func(c *model.Cluster) { deleted = c.PoolSets.DeletedPool(pool) })
		}
		o := &outcome{pool: pool}
		if o.fate, o.site = decide(p.choice, p.sites[pool], records[pool], deleted); o.fate == fateNone {
			continue
		}
		if o.fate == fateRun {
			chosen++
		}
		name := p.name(pool)
		o.workload, o.service = workloads[name], copiedServices[name]
		all = append(all, o)
	}
	if chosen > limits.SetPools.Max {
		p.halted = &obstacle{"TooManyPools", fmt.Sprintf("%d pools are chosen, and %s; split the set up", chosen, limits.SetPools)}
		return all[:limits.SetPools.Max]
	}
	if p.halted != nil {
		return all
	}
	memos := make(map[string]*poolMemo, len(all))
	for _, o := range all {
		memos[o.pool] = cmp.Or(p.memo.pools[o.pool], &poolMemo{})
		p.visit(ctx, o, memos[o.pool])
	}
	p.memo.pools = memos
	return all
}

func (p *pass) visit(ctx context.Context, o *outcome, m *poolMemo) {
	if o.fate != fateEmptied {
		m.emptied = time.Time{}
	}
	switch site := p.sites[o.pool]; {
	case site != nil && site.Fault != "":
		o.blocked = &obstacle{reasonUnreadable, "the pool's declaration cannot be read: " + site.Fault}
	case o.fate == fateLost:
		o.blocked = &obstacle{reasonPoolLost, "the pool's declaration is gone, and no one was seen to delete it; declare it again, or delete " + p.name(o.pool)}
	case o.fate == fateDelete:
		p.drop(ctx, o, "its pool is no longer chosen")
	case o.fate == fateEmptied:
		p.visitEmptied(ctx, o, m)
	default:
		p.update(ctx, o, m)
	}
}

// visitEmptied keeps the copies of a pool that is named for ever, and those of one that was selected for the grace.
func (p *pass) visitEmptied(ctx context.Context, o *outcome, m *poolMemo) {
	m.emptied = cmp.Or(m.emptied, p.now)
	until, kept := m.emptied.Add(p.grace), "while spec.pools names it"
	if !p.choice.Names(o.pool) {
		o.excused, kept = true, "until "+until.UTC().Format(time.RFC3339)
		if p.now.Before(until) {
			p.lookAgain(until.Sub(p.now))
		} else if o.blocked = p.doubtGone(o); o.blocked != nil {
			o.excused = false
			p.lookAgain(lastRetry)
			return
		} else {
			p.drop(ctx, o, "its pool has had no node for "+p.grace.String())
			return
		}
	}
	p.update(ctx, o, m)
	o.blocked = cmp.Or(o.blocked, &obstacle{reasonPoolEmptied, "the pool went with its last node; its workload is kept " + kept})
}

// doubtGone says why a pool that seems to have gone may only be out of sight, as it is after a change of --pool-label.
func (p *pass) doubtGone(o *outcome) (doubt *obstacle) {
	pin := shape.Selector(o.site.Pin)
	p.engine.Read(func(c *model.Cluster) {
		if unread := c.Unread().Among("", model.SizeInputs...); len(unread) > 0 {
			doubt = &obstacle{reasonPoolLost, "the pool has no node, but may still exist: could not read " + unread[0]}
			return
		}
		for m := range c.Members() {
			if m.Source != model.SelectorSource && pin.Matches(labels.Set(m.Labels)) {
				doubt = &obstacle{reasonPoolLost, "nodes still have the pool's label, but are no longer taken for that pool; check Headroom's flags, or delete " + p.name(o.pool)}
				return
			}
		}
	})
	return doubt
}

// drop deletes a pool's copies.
func (p *pass) drop(ctx context.Context, o *outcome, why string) {
	if (p.mayRemove(services, o.service) || p.mayRemove(kindOf(p.set), o.workload)) && !p.mayWrite() {
		o.blocked = pending
		return
	}
	if err := errors.Join(p.remove(ctx, services, o.service, why), p.remove(ctx, kindOf(p.set), o.workload, why)); err != nil {
		o.blocked, p.faults = &obstacle{reasonWriteRefused, brief(err)}, append(p.faults, err)
		return
	}
	o.fate = fateNone
}

// update makes a pool's copies, or brings them in line.
func (p *pass) update(ctx context.Context, o *outcome, m *poolMemo) {
	switch {
	case o.site.Unpinnable != "":
		o.blocked = &obstacle{reasonUnpinnable, o.site.Unpinnable}
		return
	case o.site.Pin == nil:
		o.blocked, o.excused = &obstacle{reasonNoNodes, "the pool has no node and no nodeSelector, so its workload waits for the first node"}, true
		return
	}
	from := ingredients{p.set.Generation, p.memo.template.readVersion(), p.memo.service.readVersion(), o.site}
	if !reflect.DeepEqual(from, m.madeFrom) {
		m.madeFrom, m.workload, m.service = from, m.workload.renewed(), m.service.renewed()
	}
	name := p.name(o.pool)
	o.workload, o.blocked = p.ensure(ctx, job{&m.workload, kindOf(p.set), name, o.pool, p.autoscaled(name), func() (*unstructured.Unstructured, error) {
		return p.workload(p.memo.template.Unstructured, o.site)
	}}, o.workload)
	if o.inLine = o.blocked == nil; m.workload.wanted != nil {
		o.wanted = m.workload.wanted.replicas
	}

	var blocked *obstacle
	switch {
	case p.set.Spec.ServiceRef == nil:
		blocked = p.dropService(ctx, o)
	case p.noService == nil && o.workload != nil:
		o.service, blocked = p.ensure(ctx, job{&m.service, services, name, o.pool, false, func() (*unstructured.Unstructured, error) {
			return p.service(p.memo.service.Unstructured, o.site)
		}}, o.service)
	}
	o.blocked = cmp.Or(o.blocked, blocked)
}

func (p *pass) dropService(ctx context.Context, o *outcome) *obstacle {
	if !p.mayRemove(services, o.service) {
		return nil
	}
	if !p.mayWrite() {
		return pending
	}
	if err := p.remove(ctx, services, o.service, "the set has no serviceRef"); err != nil {
		p.faults = append(p.faults, err)
		return &obstacle{reasonWriteRefused, brief(err)}
	}
	o.service = nil
	return nil
}

func (p *pass) target(workload string) v1alpha1.TargetRef {
	return poolset.Target(&p.set.Spec, workload)
}

// autoscaled reports whether a workload has an autoscaler, or may have one.
func (p *pass) autoscaled(workload string) (has bool) {
	p.engine.Read(func(c *model.Cluster) {
		subject := c.Scaling.Subject(kinds.Key{Namespace: p.key.Namespace, Name: p.target(workload).IntentName()})
		has = len(subject.HPAs)+len(subject.ScaledObjects) > 0 || c.Unread().Lacks(p.key.Namespace, model.InputHPAs)
	})
	return has
}
