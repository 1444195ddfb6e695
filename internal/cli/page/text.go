package page

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/headroom-dev/headroom/internal/kinds/table"
)

// Text sets the page for a terminal or a plain mail.
func (p Page) Text() string {
	var headlines [][]string
	for _, f := range p.Figures {
		headlines = append(headlines, []string{f.Label, f.Value, f.Detail})
	}
	parts := []string{line(p.Title) + line(p.Subtitle), columns(headlines)}
	for _, s := range p.Sections {
		parts = append(parts, line(s.Title)+line(strings.Repeat("-", len(s.Title)))+Text(s.Blocks))
	}
	return strings.Join(append(parts, line(p.Footer)), "\n")
}

// Text sets some blocks for a terminal, with headings as kubectl writes them.
func Text(blocks []Block) string {
	var parts []string
	for _, b := range blocks {
		text := line(b.Text)
		if len(b.Table.Rows) > 0 {
			text += columns(append([][]string{b.Table.headings(strings.ToUpper)}, b.Table.Rows...))
		}
		for _, item := range b.List {
			text += line("- " + item)
		}
		if text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n")
}

func line(text string) string {
	if text == "" {
		return ""
	}
	return table.Printable(text) + "\n"
}

func columns(rows [][]string) string {
	var aligned, trimmed strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(each(row, table.Printable), "\t"))
	}
	_ = w.Flush() // A builder does not fail.
	for text := range strings.Lines(aligned.String()) {
		trimmed.WriteString(strings.TrimRight(text, " \n") + "\n")
	}
	return trimmed.String()
}

func (t Table) headings(write func(string) string) (names []string) {
	for _, c := range t.Columns {
		names = append(names, write(c.Name))
	}
	return names
}

func each(cells []string, write func(string) string) (written []string) {
	for _, cell := range cells {
		written = append(written, write(cell))
	}
	return written
}

// Markdown sets the page as GitHub reads it. escape must return one line that shows as its text does.
func (p Page) Markdown(escape func(string) string) string {
	headlines := Table{Columns: []Column{{"Question", Name}, {"Answer", Name}, {"Detail", Prose}}}
	for _, f := range p.Figures {
		headlines.Rows = append(headlines.Rows, []string{f.Label, f.Value, f.Detail})
	}
	parts := []string{"# " + escape(p.Title), escape(p.Subtitle), headlines.markdown(escape)}
	for _, s := range p.Sections {
		parts = append(parts, "## "+escape(s.Title))
		for _, b := range s.Blocks {
			if b.Text != "" {
				parts = append(parts, escape(b.Text))
			}
			if len(b.Table.Rows) > 0 {
				parts = append(parts, b.Table.markdown(escape))
			}
			if len(b.List) > 0 {
				parts = append(parts, "- "+strings.Join(each(b.List, escape), "\n- "))
			}
		}
	}
	return strings.Join(append(parts, escape(p.Footer)), "\n\n") + "\n"
}

func (t Table) markdown(escape func(string) string) string {
	// A table splits its cells before it looks for anything else.
	cell := func(text string) string { return strings.ReplaceAll(escape(text), "|", `\|`) }
	rule := "|"
	for _, c := range t.Columns {
		rule += map[bool]string{true: "--:|", false: "---|"}[c.Kind == Number]
	}
	lines := []string{"| " + strings.Join(t.headings(cell), " | ") + " |", rule}
	for _, row := range t.Rows {
		lines = append(lines, "| "+strings.Join(each(row, cell), " | ")+" |")
	}
	return strings.Join(lines, "\n")
}
