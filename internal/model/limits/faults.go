package limits

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Check returns a fault that names the limit if count is past it.
func (l Limit) Check(path *field.Path, count int) field.ErrorList {
	if count <= l.Max {
		return nil
	}
	return field.ErrorList{{Type: field.ErrorTypeTooMany, Field: path.String(), BadValue: count, Detail: l.String()}}
}

// The most bytes of a value, and of an explanation, that a message repeats.
const (
	excerptBytes = 100
	detailBytes  = 600
)

// Excerpt returns the start of a user's text, with escapes in place of what a terminal would not print.
func Excerpt(text string) string { return Shorten(text, excerptBytes) }

// Shorten is Excerpt with a length of about most bytes.
func Shorten(text string, most int) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case out.Len() >= most:
			return out.String() + "..."
		case strconv.IsPrint(r):
			out.WriteRune(r)
		default:
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Printable reports whether text is UTF-8 with no control characters.
func Printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
}

// Brief returns the first faults, with their texts cut short. The API machinery
// takes quadratic time to word a list of faults, and repeats each value in full.
func Brief(faults field.ErrorList) field.ErrorList {
	var brief field.ErrorList
	for _, fault := range faults[:min(len(faults), Faults.Max)] {
		short := *fault
		short.Field, short.Detail, short.BadValue = Shorten(fault.Field, detailBytes), Shorten(fault.Detail, detailBytes), briefValue(fault.BadValue)
		brief = append(brief, &short)
	}
	if more := len(faults) - len(brief); more > 0 {
		brief[len(brief)-1].Detail += fmt.Sprintf(" (and more faults, past these %d)", len(brief))
	}
	return brief
}

func briefValue(value any) any {
	v := reflect.ValueOf(value)
	switch v.Kind() {
	case reflect.String:
		if v.Len() > excerptBytes {
			return strings.ToValidUTF8(v.String()[:excerptBytes], "") + "..." // A fault quotes its value.
		}
	case reflect.Slice, reflect.Map, reflect.Struct, reflect.Pointer:
		if len(fmt.Sprint(value)) > excerptBytes {
			return field.OmitValueType{}
		}
	}
	return value
}
