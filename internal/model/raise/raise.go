// Package raise holds the arithmetic of a ScaleEvent's bounds.
package raise

import (
	"math"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Percent reads a whole percentage, such as "200%".
func Percent(text string) (percent int64, ok bool) {
	digits, found := strings.CutSuffix(text, "%")
	number, err := strconv.ParseUint(digits, 10, 31)
	return int64(number), found && err == nil
}

// Asked returns what a bound of an event, which may be nil, asks for where another would hold without it. A percentage is rounded up.
func Asked(bound *intstr.IntOrString, otherwise int32) int32 {
	switch {
	case bound == nil:
		return 0
	case bound.Type == intstr.Int:
		return bound.IntVal
	}
	percent, _ := Percent(bound.StrVal) // The event has been validated.
	return int32(min((int64(otherwise)*percent+99)/100, math.MaxInt32))
}
