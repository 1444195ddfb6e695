package apiserver

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/spf13/pflag"
	cliflag "k8s.io/component-base/cli/flag"

	"github.com/headroom-dev/headroom/internal/controller/cloud"
)

// mergeFlags adds every section's flags to a set. Of two flags with one name only one could ever be set, so that is
// a clash, unless both set the same variable. A flag of the cloud's gives way instead, and is then named in yielded.
func mergeFlags(into *pflag.FlagSet, sections cliflag.NamedFlagSets) (yielded, clash error) {
	type definition struct {
		section string
		flag    *pflag.Flag
	}
	taken := map[string]definition{}
	add := func(yielding bool) error {
		var faults []error
		for _, section := range sections.Order {
			sections.FlagSets[section].VisitAll(func(flag *pflag.Flag) {
				if cloud.Yields(flag) != yielding {
					return
				}
				for _, spelling := range spellings(flag) {
					first, clash := taken[spelling]
					if !clash {
						taken[spelling] = definition{section, flag}
						continue
					}
					if !sameVariable(first.flag.Value, flag.Value) {
						faults = append(faults, fmt.Errorf("the flag %s is defined by both %s and %s; rename one", spelling, first.section, section))
					}
					return
				}
				into.AddFlag(flag)
			})
		}
		return errors.Join(faults...)
	}
	clash = add(false)
	return add(true), clash
}

// spellings returns the ways to write a flag. The command line reads "_" as "-".
func spellings(flag *pflag.Flag) []string {
	all := []string{"--" + strings.ReplaceAll(flag.Name, "_", "-")}
	if flag.Shorthand != "" {
		all = append(all, "-"+flag.Shorthand)
	}
	return all
}

func sameVariable(a, b pflag.Value) bool {
	first, second := variableOf(a), variableOf(b)
	return first.Kind() == reflect.Pointer && first.Equal(second)
}

// variableOf returns the pointer that a flag sets. pflag's scalars are that pointer, and its slices and maps hold it in a field.
func variableOf(value pflag.Value) reflect.Value {
	v := reflect.ValueOf(value)
	if holder := reflect.Indirect(v); holder.Kind() == reflect.Struct {
		if field := holder.FieldByName("value"); field.Kind() == reflect.Pointer {
			return field
		}
	}
	return v
}
