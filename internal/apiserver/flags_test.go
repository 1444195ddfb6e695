package apiserver

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/headroom-dev/headroom/pkg/controller"
)

func TestFlagsWithOneName(t *testing.T) {
	var text string
	var list []string
	type add = func(*pflag.FlagSet)
	sharedText := func(f *pflag.FlagSet) { f.StringVar(&text, "zone", "", "") }
	sharedList := func(f *pflag.FlagSet) { f.StringSliceVar(&list, "zones", nil, "") }
	own := func(name, shorthand string) add { return func(f *pflag.FlagSet) { f.StringP(name, shorthand, "", "") } }
	for name, c := range map[string]struct {
		a, b add
		want string
	}{
		"one string":      {sharedText, sharedText, "<nil>"},
		"one list":        {sharedList, sharedList, "<nil>"},
		"two strings":     {sharedText, own("zone", ""), "--zone is defined by both a and b"},
		"two lists":       {sharedList, func(f *pflag.FlagSet) { f.StringSlice("zones", nil, "") }, "--zones is defined by both a and b"},
		"an underscore":   {own("my-zone", ""), own("my_zone", ""), "--my-zone is defined by both a and b"},
		"a shorthand":     {own("zone", "z"), own("size", "z"), "-z is defined by both a and b"},
		"the server's":    {own("namespace", ""), nil, "--namespace is defined by both headroom and a"},
		"a generic flag":  {own("kubeconfig", ""), nil, "--kubeconfig is defined by both a and serving"},
		"different names": {own("zone", "z"), own("size", "s"), "<nil>"},
	} {
		command := NewCommand(controller.Registry{"a": {AddFlags: c.a}, "b": {AddFlags: c.b}})
		command.SetArgs([]string{"roles"})
		command.SetOut(io.Discard)
		command.SetErr(io.Discard)
		if got := fmt.Sprint(command.Execute()); !strings.Contains(got, c.want) {
			t.Errorf("%s: the result is %s, want %s", name, got, c.want)
		}
	}
}
