// Package price holds a user's table of what nodes cost, and reads it from a spreadsheet's CSV.
package price

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// The limits on a table.
var (
	MaxPrices = limits.Limit{Max: 5_000, Of: "prices in a table"}
	MaxBytes  = limits.Limit{Max: 8 << 20, Of: "bytes in a file of prices"}
	// MaxPrice keeps the sum over any cluster within an int64 of millionths.
	MaxPrice = limits.Limit{Max: 100_000_000, Of: "for one node for an hour"}
)

// Key says which nodes a price is for.
type Key struct {
	// instanceType is in lower case, since Azure's own lists and labels differ in that.
	instanceType string
	spot         bool
}

// KeyOf returns a row's key. A table has one price for each.
func KeyOf(row v1alpha1.InstancePrice) Key {
	return Key{strings.ToLower(row.InstanceType), row.CapacityType == v1alpha1.CapacitySpot}
}

// Table is immutable. The zero value has no prices.
type Table struct {
	prices   map[Key]resource.Quantity
	sizes    map[string]corev1.ResourceList
	currency Currency
}

// NewTable indexes rows that are valid.
func NewTable(rows []v1alpha1.InstancePrice) Table {
	if len(rows) == 0 {
		return Table{}
	}
	t := Table{prices: map[Key]resource.Quantity{}, sizes: map[string]corev1.ResourceList{}}
	for _, row := range rows {
		key := KeyOf(row)
		t.prices[key], t.currency = row.Price, cmp.Or(t.currency, Currency(row.Currency))
		if len(row.Capacity) > 0 {
			t.sizes[key.instanceType] = row.Capacity
		}
	}
	return t
}

// InstanceType returns the type of the node that has these labels, or "".
func InstanceType(nodeLabels map[string]string) string {
	return cmp.Or(nodeLabels[corev1.LabelInstanceTypeStable], nodeLabels[corev1.LabelInstanceType])
}

// Of returns what a node costs an hour. A spot node never takes the on-demand price; one that says neither does.
func (t Table) Of(nodeLabels map[string]string) (resource.Quantity, bool) {
	if len(t.prices) == 0 {
		return resource.Quantity{}, false
	}
	price, found := t.prices[Key{strings.ToLower(InstanceType(nodeLabels)), platform.CapacityOf(nodeLabels) == platform.Spot}]
	return price.DeepCopy(), found
}

// InPool is Of for a node of a pool, whose own price goes before the table's.
func (t Table) InPool(spec *v1alpha1.NodePoolSpec, nodeLabels map[string]string) (resource.Quantity, bool) {
	if spec == nil || spec.Template == nil || spec.Template.Price == nil {
		return t.Of(nodeLabels)
	}
	price := spec.Template.Price.DeepCopy()
	return price, !TooHigh(price)
}

// TooHigh reports whether a price is past MaxPrice.
func TooHigh(price resource.Quantity) bool { return price.CmpInt64(int64(MaxPrice.Max)) > 0 }

// Capacity returns the size of a type's machines, or nil if the table gives none.
func (t Table) Capacity(instanceType string) corev1.ResourceList {
	return t.sizes[strings.ToLower(instanceType)].DeepCopy()
}

// Currency returns that of all the prices.
func (t Table) Currency() Currency { return t.currency }

// Empty reports whether the table has no prices.
func (t Table) Empty() bool { return len(t.prices) == 0 }
