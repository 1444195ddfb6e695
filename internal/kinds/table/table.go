// Package table builds the tables that kubectl prints.
package table

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/meta"
	metatable "k8s.io/apimachinery/pkg/api/meta/table"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// What a cell shows in place of a value.
const (
	None    = "<none>"
	Unknown = "<unknown>"
)

// Column is one column of a table of T.
type Column[T metav1.Object] struct {
	Name, Description string
	// Wide columns show only with -o wide.
	Wide bool
	Cell func(T) string
}

// Convertor makes a table of an object or a list. It is the API server's rest.TableConvertor.
type Convertor interface {
	ConvertToTable(ctx context.Context, object, options runtime.Object) (*metav1.Table, error)
}

// Columns is a Convertor. It adds the name first, and the age before the wide columns.
type Columns[T metav1.Object] []Column[T]

func (c Columns[T]) all() Columns[T] {
	all := Columns[T]{{Name: "Name", Description: "The object's name.", Cell: T.GetName}}
	var wide Columns[T]
	for _, column := range c {
		if column.Wide {
			wide = append(wide, column)
		} else {
			all = append(all, column)
		}
	}
	all = append(all, Column[T]{Name: "Age", Description: "The time since the object was created.",
		Cell: func(o T) string { return metatable.ConvertToHumanReadableDateType(o.GetCreationTimestamp()) }})
	return append(all, wide...)
}

// ConvertToTable implements rest.TableConvertor.
func (c Columns[T]) ConvertToTable(_ context.Context, object, options runtime.Object) (*metav1.Table, error) {
	table, columns := &metav1.Table{Rows: []metav1.TableRow{}}, c.all()
	if opts, ok := options.(*metav1.TableOptions); !ok || opts == nil || !opts.NoHeaders {
		for _, column := range columns {
			definition := metav1.TableColumnDefinition{Name: column.Name, Type: "string", Description: column.Description}
			if column.Wide {
				definition.Priority = 1
			}
			table.ColumnDefinitions = append(table.ColumnDefinitions, definition)
		}
		table.ColumnDefinitions[0].Format = "name"
	}
	addRow := func(item runtime.Object) error {
		typed, ok := item.(T)
		if !ok {
			return fmt.Errorf("cannot print a %T in this table", item)
		}
		row := metav1.TableRow{Object: runtime.RawExtension{Object: item}}
		for _, column := range columns {
			row.Cells = append(row.Cells, Printable(column.Cell(typed)))
		}
		table.Rows = append(table.Rows, row)
		return nil
	}
	if list, ok := object.(metav1.ListInterface); ok {
		table.ResourceVersion, table.Continue = list.GetResourceVersion(), list.GetContinue()
		table.RemainingItemCount = list.GetRemainingItemCount()
		return table, meta.EachListItem(object, addRow)
	}
	if single, ok := object.(T); ok {
		table.ResourceVersion = single.GetResourceVersion()
	}
	return table, addRow(object)
}

// Printable keeps users' text from moving the cursor or breaking a row.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// Number formats a count that may not be known.
func Number[N int32 | int64](n *N) string {
	if n == nil {
		return Unknown
	}
	return fmt.Sprint(*n)
}

// Join formats one value for each item, separated by commas.
func Join[T any](items []T, format func(T) string) string {
	if len(items) == 0 {
		return None
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return strings.Join(texts, ",")
}

// Reason returns the reason of one condition.
func Reason(conditions []metav1.Condition, kind string) string {
	if c := meta.FindStatusCondition(conditions, kind); c != nil {
		return c.Reason
	}
	return None
}
