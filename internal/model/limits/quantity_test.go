package limits_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

func TestCheckQuantity(t *testing.T) {
	for _, text := range []string{"", "500m", "9e18", "1E30", "1e-30", "8Ei", "10E", "1e+0030", strings.Repeat("9", 64), "junk"} {
		if err := limits.CheckQuantity(text); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
	for limit, texts := range map[limits.Limit][]string{
		limits.QuantityExponent: {"1e31", "1E-31", " 1e1000000000 ", "e999", ".e+999", "-0e999", "1e4294967296", "1e-99999999999999999999"},
		limits.QuantityDigits:   {strings.Repeat("9", 65), "0." + strings.Repeat("0", 64) + "1Ki", strings.Repeat("1", 65) + "e3"},
	} {
		for _, text := range texts {
			if err := limits.CheckQuantity(text); err == nil || !strings.Contains(err.Error(), limit.Of) {
				t.Errorf("%q gave %v, want %q", text, err, limit)
			}
		}
	}
}

var podType = reflect.TypeFor[corev1.Pod]()

var documents = map[string]string{
	`{"metadata":{"name":"1e999","labels":{"cpu":"1e999"},"annotations":{"requests":"{\"cpu\":\"1e999\"}"}}}`: "",
	`{"spec":{"containers":[{"image":"app:1e999","args":["1e999"],"resources":{"limits":{"1e999":"1"}}}]}}`:   "",
	`{"spec":{"later":{"overhead":{"cpu":"1e999"}},"overhead":null}}`:                                         "",
	`{"spec":{"overhead":{"cpu":"1e999`: "",

	`{"spec":{"containers":[{},{"resources":{"requests":{"cpu":"1e999"}}}]}}`: "spec.containers[1].resources.requests[cpu]",
	`{"spec":{"volumes":[{"emptyDir":{"sizeLimit":1e-999}}]}}`:                "spec.volumes[0].emptyDir.sizeLimit",
	`{"spec":{"overhead":{"cpu":"1\u0065999"}}}`:                              "spec.overhead[cpu]",
	`{"sp\u0065c":{"overhead":{"cpu":" 1e999 ","cpu":"1"}}}`:                  "spec.overhead[cpu]",
	`{"ſpec":{"OVERHEAD":{"\n":"1e999"}}}`:                                    `ſpec.OVERHEAD[\n]`,
	`{"metadata":[[{"a":1}]],"spec":{"overhead":{"cpu":"1e999"}},"spec":{}}`:  "spec.overhead[cpu]",
}

func TestCheckQuantities(t *testing.T) {
	for document, path := range documents {
		err := limits.CheckQuantities([]byte(document), podType)
		if path == "" && err != nil || path != "" && !strings.HasPrefix(fmt.Sprint(err), path+": ") {
			t.Errorf("%s gave %v, want a fault at %q", document, err, path)
		}
		if err := limits.CheckStoredQuantities([]byte(document), podType); err != nil {
			t.Errorf("%s could not be read from storage: %v", document, err)
		}
	}
}

// FuzzCheckQuantities lets the real decoder say what is a quantity.
func FuzzCheckQuantities(f *testing.F) {
	for document := range documents {
		f.Add([]byte(document))
	}
	f.Fuzz(func(t *testing.T, document []byte) {
		var pod corev1.Pod
		if limits.CheckQuantities(document, podType) != nil || json.Unmarshal(document, &pod) != nil {
			return
		}
		for name, quantity := range pod.Spec.Overhead {
			if digits := len(quantity.AsDec().String()); digits > 2*(limits.QuantityDigits.Max+limits.QuantityExponent.Max) {
				t.Fatalf("%s got through with %d digits", name, digits)
			}
		}
	})
}
