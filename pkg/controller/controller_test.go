package controller_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom-dev/headroom/pkg/controller"
)

func TestSelect(t *testing.T) {
	registry := controller.Registry{"a": {Aliases: []string{"first"}}, "b": {}, "c": {OffByDefault: true}}
	for flag, want := range map[string]string{
		"*":          "[a b] <nil>",
		"*, c,-b,":   "[a c] <nil>",
		"-first,*":   "[b] <nil>",
		"c":          "[c] <nil>",
		"":           "[] <nil>",
		"*,-d":       `no controller "d": the known ones are a, b, c`,
		"first,-a,*": "a is turned both on and off",
	} {
		if got := fmt.Sprint(registry.Select(strings.Split(flag, ","))); !strings.Contains(got, want) {
			t.Errorf("--controllers=%s gives %s, want %s", flag, got, want)
		}
	}
}
