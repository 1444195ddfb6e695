package cloud

import "github.com/spf13/pflag"

const yieldsKey = "headroom.dev/yields"

// AddYielding adds the flags that define makes, and marks them. They are younger than some programs built on
// Headroom, which may have flags of the same names. Such a program keeps its own for as long as it names no cloud.
func AddYielding(flags *pflag.FlagSet, define func(*pflag.FlagSet)) {
	added := pflag.NewFlagSet("", pflag.ContinueOnError)
	define(added)
	added.VisitAll(func(flag *pflag.Flag) {
		flag.Annotations = map[string][]string{yieldsKey: {"true"}}
		flags.AddFlag(flag)
	})
}

// Yields reports whether AddYielding added a flag.
func Yields(flag *pflag.Flag) bool { return flag.Annotations[yieldsKey] != nil }
