package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned/scheme"
)

// outputFormat is the value of --output. It is empty for text.
type outputFormat string

func (f *outputFormat) String() string { return string(*f) }
func (f *outputFormat) Type() string   { return "string" }

const wideOutput outputFormat = "wide"

func (f *outputFormat) Set(value string) error {
	format := outputFormat(strings.ToLower(value))
	if !format.structured() && format != wideOutput {
		return errors.New("use json, yaml or wide")
	}
	*f = format
	return nil
}

func (f *outputFormat) structured() bool { return *f == "json" || *f == "yaml" }

// emit prints a result as --output asks, or else calls text.
func emit[T any](s *session, result T, text func()) error {
	if !s.output.structured() {
		text()
		return nil
	}
	if object, ok := any(result).(runtime.Object); ok {
		_ = setKind(object)
		_ = meta.EachListItem(object, setKind) // It fails only for an object that is no list.
	}
	data, err := json.MarshalIndent(result, "", "    ")
	data = append(data, '\n')
	if err == nil && s.output == "yaml" {
		data, err = yaml.JSONToYAML(data)
	}
	if err == nil {
		_, err = s.Out.Write(data)
	}
	return err
}

// setKind puts back what the typed client strips, since kubectl needs it to read the output. It leaves other types alone.
func setKind(object runtime.Object) error {
	if kinds, _, err := scheme.Scheme.ObjectKinds(object); err == nil {
		object.GetObjectKind().SetGroupVersionKind(kinds[0])
	}
	return nil
}

// note prints a line that is no part of the answer.
func (s *session) note(format string, args ...any) {
	fmt.Fprintln(s.ErrOut, table.Printable(fmt.Sprintf(format, args...)))
}

// say prints a line, in which users' text stays text.
func (s *session) say(format string, args ...any) {
	fmt.Fprintln(s.Out, table.Printable(fmt.Sprintf(format, args...)))
}

// table prints rows in columns. The first holds the headings.
func (s *session) table(rows [][]string) {
	w := printers.GetNewTabWriter(s.Out)
	defer w.Flush()
	for _, row := range rows {
		for i := range row {
			row[i] = table.Printable(row[i])
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
}
