package records

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

// usage counts records and their bytes.
type usage struct{ records, bytes int }

// share is what one record takes.
type share struct {
	namespace string
	usage
}

// accounts holds what a table's records take, and what writes under way are about to.
type accounts struct {
	// byName is by ConfigMap.
	byName      map[string]share
	byNamespace map[string]usage
	total       usage
}

func (u usage) plus(other usage, sign int) usage {
	return usage{u.records + sign*other.records, u.bytes + sign*other.bytes}
}

func shareOf(table string, configMap *corev1.ConfigMap) share {
	if configMap == nil {
		return share{}
	}
	key, _ := keyOf(table, configMap)
	return share{key.Namespace, usage{1, len(configMap.Data["value"])}}
}

// set replaces one record's share. The zero share removes it.
func (a *accounts) set(name string, after share) {
	if a.byName == nil {
		a.byName, a.byNamespace = map[string]share{}, map[string]usage{}
	}
	a.add(a.byName[name], -1)
	a.add(after, 1)
	a.byName[name] = after
	if after == (share{}) {
		delete(a.byName, name)
	}
}

func (a *accounts) add(s share, sign int) {
	a.total, a.byNamespace[s.namespace] = a.total.plus(s.usage, sign), a.byNamespace[s.namespace].plus(s.usage, sign)
	if a.byNamespace[s.namespace] == (usage{}) {
		delete(a.byNamespace, s.namespace)
	}
}

// admit says which limit a record would pass by growing to a share, or returns nil.
func (a *accounts) admit(name string, after share) error {
	growth := after.plus(a.byName[name].usage, -1)
	own, total := a.byNamespace[after.namespace].plus(growth, 1), a.total.plus(growth, 1)
	for _, check := range []struct {
		limits.Limit
		applies bool
		count   int
	}{
		{limits.NamespaceDeclarations, after.namespace != "" && growth.records > 0, own.records},
		{limits.NamespaceDeclarationBytes, after.namespace != "" && growth.bytes > 0, own.bytes},
		{limits.Declarations, growth.records > 0, total.records},
		{limits.DeclarationsBytes, growth.bytes > 0, total.bytes},
	} {
		if check.applies && check.count > check.Max {
			return fmt.Errorf("%s; delete some that are no longer needed", check.Limit)
		}
	}
	return nil
}

// Reserve sets room aside for a value under the limits on declarations, or says which it would pass. A write that does not grow
// a record always passes, so what was stored before there were limits can be kept. Call it within Edit, and release after the save.
func (t *Table[T]) Reserve(key types.NamespacedName, value *T) (release func(), err error) {
	configMap, err := encode(nil, t.name, key, value)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	wanted := shareOf(t.name, configMap)
	if err := t.accounts.admit(configMap.Name, wanted); err != nil {
		return nil, &FullError{err}
	}
	wanted.bytes = max(wanted.bytes, t.accounts.byName[configMap.Name].bytes)
	t.accounts.set(configMap.Name, wanted)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.accounts.set(configMap.Name, shareOf(t.name, t.mirror[configMap.Name]))
	}, nil
}

// FullError says that a limit on declarations is reached.
type FullError struct{ error }
