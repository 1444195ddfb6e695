package validation

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func TestValidatePrices(t *testing.T) {
	for table, want := range map[string]string{
		`[{instanceType: a, price: 1, currency: $}, {instanceType: a, capacityType: Spot, price: 0, currency: USD}]`: "<nil>",
		`[{instanceType: a, price: 1}, {instanceType: A, capacityType: OnDemand, price: 1}]`:                         "prices[1].instanceType: Duplicate",
		`[{instanceType: a, currency: EUR}, {instanceType: b, currency: USD}]`:                                       "prices[1].currency: Invalid",
		`[{instanceType: a, currency: <b>}]`:                                                                         "prices[0].currency: Invalid",
		`[{price: 1}]`:                                                                                               "prices[0].instanceType: Required",
		`[{instanceType: a b}]`:                                                                                      "prices[0].instanceType: Invalid",
		`[{instanceType: a, capacityType: spot}]`:                                                                    "prices[0].capacityType: Unsupported",
		`[{instanceType: a, price: -1}]`:                                                                             "must not be negative",
		`[{instanceType: a, price: 1G}]`:                                                                             "the limit is 100000000",
		`[{instanceType: a, capacity: {cpu: 1}}]`:                                                                    "prices[0].capacity[memory]: Required",
		`[` + strings.Repeat(`{},`, 5001) + `]`:                                                                      "the limit is 5000 prices",
	} {
		var rows []v1alpha1.InstancePrice
		if err := yaml.Unmarshal([]byte(table), &rows); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(ValidatePrices(rows, field.NewPath("prices")).ToAggregate()); !strings.Contains(got, want) {
			t.Errorf("%.100s: got %.300s, want %s", table, got, want)
		}
	}
}
