package clusterapi

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/headroom-dev/headroom/internal/model/platform"
)

const nodesPerPage = 200

// home names a Cluster. Its name is unique only in its namespace.
type home struct{ namespace, name string }

func (h home) String() string { return h.namespace + "/" + h.name }

func (h home) whole() bool { return h.namespace != "" && h.name != "" }

// covers takes a blank part to stand for any.
func (h home) covers(other home) bool {
	return (h.namespace == "" || h.namespace == other.namespace) && (h.name == "" || h.name == other.name)
}

func homeOf(node *corev1.Node) home {
	return home{node.Annotations[platform.ClusterAPINamespace], node.Annotations[platform.ClusterAPICluster]}
}

// finder works out which Cluster this cluster is.
type finder struct {
	life       context.Context
	nodes      corev1client.NodeInterface
	configured home

	mu   sync.Mutex
	view *view
	// home is blank if there is no such Cluster. Until a Node has proved it, it is worked out again for each scan.
	home   home
	fault  error
	proved bool
	asked  time.Time
}

func (f *finder) find(ctx context.Context) (*view, home, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.proved || f.fault == nil && f.home.whole() && f.view.clock.Since(f.asked) < answerLife {
		return f.view, f.home, nil
	}
	f.home, f.proved, f.fault = f.search(ctx)
	f.asked = f.view.clock.Now()
	if f.proved && f.view.scope != f.home {
		f.view.end()
		f.view = newView(f.life, f.view.management, f.home)
	}
	return f.view, f.home, f.fault
}

func (f *finder) search(ctx context.Context) (_ home, proved bool, _ error) {
	told, providerIDs, err := f.askNodes(ctx)
	switch {
	case err != nil:
		return home{}, false, fmt.Errorf("listing this cluster's Nodes: %w", err)
	case told.Len() > 0:
		fitting := told.Clone()
		maps.DeleteFunc(fitting, func(h home, _ sets.Empty) bool { return !f.configured.covers(h) })
		if fitting.Len() != 1 {
			return home{}, false, undecided("this cluster's Nodes are from", told)
		}
		return fitting.UnsortedList()[0], true, nil
	case f.configured.whole():
		return f.configured, false, nil
	}

	// No Node has Cluster API's annotations yet.
	inv, err := f.view.read(f.configured, cached(ctx))
	candidates, matching, elsewhere := sets.New[home](), sets.New[home](), sets.New[home]()
	for _, group := range inv.groups {
		candidates.Insert(group.home())
	}
	for _, m := range inv.machines {
		if m.Spec.ProviderID != "" && providerIDs.Has(m.Spec.ProviderID) {
			matching.Insert(m.home())
		} else if m.joined() {
			elsewhere.Insert(m.home())
		}
	}
	switch {
	case err != nil || candidates.Len() == 0:
		return home{}, false, err
	case matching.Len() == 1:
		return matching.UnsortedList()[0], true, nil
	case candidates.Len() > 1 || elsewhere.HasAny(candidates.UnsortedList()...):
		return home{}, false, undecided("no Node shows that this cluster is", candidates)
	default:
		return candidates.UnsortedList()[0], false, nil
	}
}

// askNodes reads Nodes until some name their Cluster.
func (f *finder) askNodes(ctx context.Context) (told sets.Set[home], providerIDs sets.Set[string], _ error) {
	told, providerIDs = sets.New[home](), sets.New[string]()
	for options := (metav1.ListOptions{Limit: nodesPerPage}); ; {
		page, err := f.nodes.List(ctx, options)
		if err != nil {
			return nil, nil, err
		}
		for _, node := range page.Items {
			providerIDs.Insert(node.Spec.ProviderID)
			if h := homeOf(&node); h.whole() {
				told.Insert(h)
			}
		}
		if options.Continue = page.Continue; options.Continue == "" || told.Len() > 0 {
			return told, providerIDs, nil
		}
	}
}

func undecided(what string, homes sets.Set[home]) error {
	var names []string
	for h := range homes {
		names = append(names, h.String())
	}
	slices.Sort(names)
	return fmt.Errorf("set clusterName and namespace in --cloud-config to this cluster's: %s the Cluster %s", what, strings.Join(names[:min(len(names), 3)], " or "))
}
