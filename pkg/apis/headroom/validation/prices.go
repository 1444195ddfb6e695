package validation

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/price"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// ValidatePrices checks a table of prices.
func ValidatePrices(rows []v1alpha1.InstancePrice, path *field.Path) field.ErrorList {
	faults := price.MaxPrices.Check(path, len(rows))
	seen := sets.New[price.Key]()
	var currency price.Currency
	for i, row := range rows[:min(len(rows), price.MaxPrices.Max)] {
		if enough(faults) {
			break
		}
		path := path.Index(i)
		faults = append(faults, validatePrice(row, path)...)
		if seen.Has(price.KeyOf(row)) {
			faults = append(faults, field.Duplicate(path.Child("instanceType"), row.InstanceType))
		}
		seen.Insert(price.KeyOf(row))

		named, known := price.ParseCurrency(row.Currency)
		merged, same := currency.Merge(named)
		switch {
		case row.Currency != "" && (!known || string(named) != row.Currency):
			faults = append(faults, field.Invalid(path.Child("currency"), row.Currency, "must be a code in capitals, such as EUR, or a sign"))
		case !same:
			faults = append(faults, field.Invalid(path.Child("currency"), row.Currency, "must be the same in every row, and an earlier one has "+string(currency)))
		}
		currency = merged
	}
	return limits.Brief(faults)
}

func validatePrice(row v1alpha1.InstancePrice, path *field.Path) field.ErrorList {
	faults := validateQuantity(row.Price, path.Child("price"))
	if len(faults) == 0 && price.TooHigh(row.Price) {
		faults = append(faults, field.Invalid(path.Child("price"), row.Price.String(), price.MaxPrice.String()))
	}
	if row.InstanceType == "" {
		faults = append(faults, field.Required(path.Child("instanceType"), "give a value of the nodes' label node.kubernetes.io/instance-type"))
	}
	if types := []string{v1alpha1.CapacityOnDemand, v1alpha1.CapacitySpot}; row.CapacityType != "" && !slices.Contains(types, row.CapacityType) {
		faults = append(faults, field.NotSupported(path.Child("capacityType"), row.CapacityType, types))
	}
	return slices.Concat(faults, invalid(path.Child("instanceType"), row.InstanceType, content.IsLabelValue(row.InstanceType)),
		validateSize(row.Capacity, path.Child("capacity")))
}
