package rest

import (
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-dev/headroom/internal/kinds"
)

// ResourceOf returns how a kind is served, with no selectable fields of its own.
func ResourceOf(kind *kinds.Kind) Resource {
	return Resource{
		Plural: kind.Plural, Singular: kind.Singular, ShortNames: kind.ShortNames, Namespaced: kind.Namespaced,
		New: func() runtime.Object { return kind.New() }, NewList: kind.NewList, Table: kind.Table,
	}
}
