package source

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Lister reads every input once. It sends nothing but GET requests.
type Lister struct {
	Clients
	Config
	Storage Storage
	// Home is the namespace to read where the caller may not read them all.
	Home string
	// Progress, unless it is nil, is called for each object, from several goroutines.
	Progress func()
}

// listing is what a Lister learns apart from the objects.
type listing struct {
	mu           sync.Mutex
	unread       model.Unread
	namespaces   sets.Set[string]
	declarations declarations
}

// Fill puts the inputs in an empty model. Each page is compacted as it arrives, while the next is fetched.
// An input that is forbidden or fails is unread. The error is for a host that cannot be reached.
func (l Lister) Fill(ctx context.Context, c *model.Cluster, now time.Time) error {
	rows := l.inputs()
	piles := map[*input]pile{}
	for _, row := range rows {
		piles[row] = row.records.pile()
	}
	found, err := l.list(ctx, rows, now, func(row *input, o object) error { return piles[row].add(o) })
	if err != nil {
		return err
	}
	found.declarations.putIn(c)
	for _, row := range rows {
		piles[row].putIn(c)
	}
	finish(c, found.unread, found.namespaces)
	return nil
}

// Snapshot is like Fill, but keeps the objects, so that they can be saved.
func (l Lister) Snapshot(ctx context.Context, now time.Time) (*Snapshot, error) {
	s := newSnapshot()
	found, err := l.list(ctx, l.inputs(), now, func(row *input, o object) error {
		if row.name != model.InputPods {
			o = row.reduced(o) // This lets go of its page, and of most of its metadata.
		}
		return s.add(row, o)
	})
	if err != nil {
		return nil, err
	}
	s.Time, s.Unread, s.declarations = now, found.unread, found.declarations
	return s, nil
}

func (l Lister) list(ctx context.Context, rows []*input, now time.Time, add func(*input, object) error) (*listing, error) {
	found := &listing{unread: model.Unread{}, namespaces: sets.New[string]()}
	running, groupCtx := errgroup.WithContext(ctx)
	discover := sync.OnceValue(func() served { return l.discover(groupCtx) })
	for _, row := range rows {
		running.Go(func() error {
			namespaces := sets.New[string]()
			var broken model.Gap
			gap, err := l.listInput(groupCtx, row, discover, func(o object) {
				if l.Progress != nil {
					l.Progress()
				}
				namespaces.Insert(o.GetNamespace())
				if row.name == model.InputNamespaces {
					namespaces.Insert(o.GetName())
				}
				if err := add(row, o); err != nil {
					broken = unusable(cache.MetaObjectToName(o))
				}
			})
			found.note(row.name, namespaces, broken, gap)
			return err
		})
	}
	if err := running.Wait(); err != nil {
		return nil, err
	}

	declared, gap := l.listDeclarations(ctx, discover())
	found.note(model.InputDeclarations, nil, gap)
	if !discover().has(v1alpha1.GroupName) && !found.namespaces.Has(l.Namespace) {
		// With no sign of Headroom, there is nothing of its own to miss.
		delete(found.unread, model.InputDeclarations)
		delete(found.unread, model.InputWithdrawal)
		delete(found.unread, model.InputPrices)
	}
	var err error
	found.declarations, err = declared.resolve(l.Storage, now)
	return found, err
}

// note keeps the first of an input's gaps that is one.
func (l *listing) note(input model.Input, namespaces sets.Set[string], gaps ...model.Gap) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.namespaces = l.namespaces.Union(namespaces).Delete("")
	for _, gap := range gaps {
		if gap != (model.Gap{}) {
			l.unread[input] = gap
			return
		}
	}
}

func (l Lister) listInput(ctx context.Context, row *input, discover func() served, add func(object)) (model.Gap, error) {
	version := row.kind.Version
	if row.discovered() {
		var err error
		version, err = discover().version(row.resource)
		switch {
		case unreachable(err):
			return model.Gap{}, err
		case err != nil:
			return undiscovered(err), nil
		case version == "":
			return model.Gap{}, nil
		}
	}
	err := eachListed(ctx, l.client(row, version, ""), row.selection(), add)
	switch {
	case err == nil || apierrors.IsNotFound(err) && row.discovered():
		return model.Gap{}, nil
	case unreachable(err):
		return model.Gap{}, fmt.Errorf("cannot list %s: %w", row.groupResource(), err)
	}
	gap := row.gap("list", err)
	if !apierrors.IsForbidden(err) || l.Home == "" {
		return gap, nil
	}
	if row.namespaced {
		if err := eachListed(ctx, l.client(row, version, l.Home), row.selection(), add); err == nil {
			gap.ReadIn = l.Home
		}
	} else if row.name == model.InputNamespaces {
		if home, err := l.Kube.CoreV1().Namespaces().Get(ctx, l.Home, metav1.GetOptions{}); err == nil {
			add(home)
			gap.ReadIn = l.Home
		}
	}
	return gap, nil
}

// listDeclarations reads Headroom's ConfigMaps. A caller who may not gets what a running Headroom shows them.
func (l Lister) listDeclarations(ctx context.Context, discovered served) (*declared, model.Gap) {
	d := &declared{}
	if l.Storage.Label == "" {
		return d, model.Gap{}
	}
	stored := client{list: untyped(l.Kube.CoreV1().ConfigMaps(l.Namespace).List)}
	err := eachListed(ctx, stored, metav1.ListOptions{LabelSelector: l.Storage.Label}, func(o object) {
		d.configMaps = append(d.configMaps, *o.(*corev1.ConfigMap))
	})
	if err == nil {
		return d, model.Gap{}
	}
	gap := resource{plural: "configmaps", only: types.NamespacedName{Namespace: l.Namespace}}.gap("list", err)
	if !discovered.has(v1alpha1.GroupName) {
		return d, gap
	}
	complete := true
	for kind := range declarableKinds {
		err := l.listServed(ctx, kind, "", d)
		if kind == "PoolSet" && (apierrors.IsNotFound(err) || apierrors.IsForbidden(err)) {
			continue // No answer rests on them, and an older server or role lacks them.
		}
		if kind == "ScaleEvent" && apierrors.IsNotFound(err) {
			continue // The server is from before there were any.
		}
		complete = complete && err == nil
		if apierrors.IsForbidden(err) && (kind == "ScaleIntent" || kind == "ScaleEvent") && l.Home != "" {
			err = l.listServed(ctx, kind, l.Home, d)
		}
		if err == nil && kind == "ScaleIntent" {
			gap.ReadIn = l.Home
		}
	}
	if complete {
		return d, model.Gap{}
	}
	return d, gap
}

func (l Lister) listServed(ctx context.Context, kind, namespace string, d *declared) error {
	list, err := l.Dynamic.Resource(v1alpha1.SchemeGroupVersion.WithResource(declarableKinds[kind])).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, item := range list.Items {
		document, err := item.MarshalJSON()
		if err == nil {
			err = d.addObject(kind, document)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
