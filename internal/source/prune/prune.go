// Package prune cuts a JSON object down to a list of fields.
package prune

import (
	"regexp"
	"strings"
)

// Fields maps the name of each field to keep to the fields to keep inside it. Nil keeps all of it.
type Fields map[string]Fields

var token = regexp.MustCompile(`[{}]|[^{}\s]+`)

// Parse reads a list such as "spec{replicas selector} status". A list's items are pruned one by
// one. A name may start or end with "*", which stands for any text. Lists for the same name add up.
func Parse(list string) Fields {
	open := []Fields{{}}
	var name string
	for _, word := range token.FindAllString(list, -1) {
		inner := open[len(open)-1]
		switch word {
		case "{":
			if inner[name] == nil {
				inner[name] = Fields{}
			}
			open = append(open, inner[name])
		case "}":
			open = open[:len(open)-1]
		default:
			name = word
			if _, listed := inner[name]; !listed {
				inner[name] = nil
			}
		}
	}
	return open[0]
}

// Apply returns a copy of an object with only these fields. It shares the parts that it keeps whole.
func (f Fields) Apply(object map[string]any) map[string]any {
	kept := map[string]any{}
	for name, value := range object {
		if inner, listed := f.lookUp(name); listed && value != nil {
			kept[name] = inner.value(value)
		}
	}
	return kept
}

func (f Fields) lookUp(name string) (Fields, bool) {
	if inner, listed := f[name]; listed {
		return inner, true
	}
	for pattern, inner := range f {
		if prefix, suffix, wild := strings.Cut(pattern, "*"); wild && strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) {
			return inner, true
		}
	}
	return nil, false
}

func (f Fields) value(value any) any {
	if f == nil {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		return f.Apply(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = f.value(item)
		}
		return items
	default:
		return value
	}
}
