package model

import "k8s.io/apimachinery/pkg/util/sets"

// index maps a key to a set of values. It holds no empty sets.
type index[K, V comparable] map[K]sets.Set[V]

func (i index[K, V]) add(key K, value V) {
	if i[key] == nil {
		i[key] = sets.New[V]()
	}
	i[key].Insert(value)
}

func (i index[K, V]) remove(key K, value V) {
	if i[key].Delete(value).Len() == 0 {
		delete(i, key)
	}
}

func setOrDelete[K comparable, V any](m map[K]*V, key K, value *V) {
	if value == nil {
		delete(m, key)
		return
	}
	m[key] = value
}

func (i index[K, V]) clone() index[K, V] {
	clone := make(index[K, V], len(i))
	for key, values := range i {
		clone[key] = values.Clone()
	}
	return clone
}
