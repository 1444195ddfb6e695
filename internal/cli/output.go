package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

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

func (f *outputFormat) Set(value string) error {
	if value = strings.ToLower(value); value != "json" && value != "yaml" {
		return errors.New("use json or yaml")
	}
	*f = outputFormat(value)
	return nil
}

// emit prints a result as --output asks, or else calls text.
func emit[T any](s *session, result T, text func()) error {
	if s.output == "" {
		text()
		return nil
	}
	// The typed client strips the kind, and kubectl needs it to read the output back.
	if object, ok := any(result).(runtime.Object); ok {
		if kinds, _, err := scheme.Scheme.ObjectKinds(object); err == nil {
			object.GetObjectKind().SetGroupVersionKind(kinds[0])
		}
	}
	data, err := json.MarshalIndent(result, "", "    ")
	if data = append(data, '\n'); err == nil && s.output == "yaml" {
		data, err = yaml.JSONToYAML(data)
	}
	if err == nil {
		_, err = s.Out.Write(data)
	}
	return err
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
