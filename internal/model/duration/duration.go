// Package duration reads durations as people type them: as Go does, and with days.
package duration

import (
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"time"

	"github.com/spf13/pflag"
)

var (
	days      = regexp.MustCompile(`[0-9.]+d`)
	errSyntax = errors.New("write a duration with the units d, h, m or s, such as 90m, 3d or 1d12h, of at most 292 years")
)

// inHours rewrites the days in a duration, each as 24 hours. It leaves all else as it is.
func inHours(text string) string {
	return days.ReplaceAllStringFunc(text, func(part string) string {
		count, err := strconv.ParseFloat(part[:len(part)-1], 64)
		if err != nil {
			return part
		}
		return strconv.FormatFloat(24*count, 'f', -1, 64) + "h"
	})
}

// Parse reads a duration such as "90m", "3d" or "1d12h".
func Parse(text string) (time.Duration, error) {
	parsed, err := time.ParseDuration(inHours(text))
	if err != nil {
		return 0, errSyntax
	}
	return parsed, nil
}

// Field is a duration in a file of settings.
type Field struct{ time.Duration }

// UnmarshalJSON implements json.Unmarshaler.
func (f *Field) UnmarshalJSON(data []byte) (err error) {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return errSyntax
	}
	f.Duration, err = Parse(text)
	return err
}

// AcceptDays lets a set's duration flags take days, those that libraries define included.
func AcceptDays(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		// kubectl's --request-timeout is a string, since it also takes a bare number of seconds.
		if _, done := flag.Value.(withDays); !done && (flag.Value.Type() == "duration" || flag.Name == "request-timeout") {
			flag.Value = withDays{flag.Value}
			if flag.DefValue == "0s" {
				flag.DefValue = "0" // Else the help would show it, as it no longer knows the type.
			}
		}
	})
}

type withDays struct{ pflag.Value }

func (v withDays) Set(text string) error {
	if v.Value.Set(inHours(text)) != nil {
		return errSyntax
	}
	return nil
}
