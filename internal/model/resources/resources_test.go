package resources_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

func list(text string) resources.List { return resources.From(fixture.Resources(text)) }

func TestArithmetic(t *testing.T) {
	for name, c := range map[string]struct{ got, want resources.List }{
		"a sum merges names":          {list("cpu=1,a/x=1").Plus(list("cpu=500m,b/y=2")), list("cpu=1500m,a/x=1,b/y=2")},
		"a difference stops at zero":  {list("cpu=1,a/x=1").Minus(list("cpu=2,b/y=2")), list("cpu=0,a/x=1,b/y=0")},
		"fractions of a byte go up":   {list("memory=1500m"), resources.List{Memory: 2}},
		"absurd amounts stay too big": {list("cpu=9E").Plus(list("cpu=1")), resources.List{CPU: math.MaxInt64}},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Errorf("%s: -want +got:\n%s", name, diff)
		}
	}
}
