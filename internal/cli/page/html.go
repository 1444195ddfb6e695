package page

import (
	_ "embed" // For the template.
	"fmt"
	"html/template"
	"io"

	"github.com/headroom-dev/headroom/internal/kinds/table"
)

//go:embed page.html
var layout string

// HTML writes one file that runs no script and loads nothing.
func (p Page) HTML(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{"text": table.Printable, "draw": draw}).Parse(layout)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

// A chart's heights are in pixels and its widths in percent, so its text keeps its size on any screen.
const (
	barPitch = 40
	// labelRunes leaves room for the value on a phone.
	labelRunes = 20
)

type drawing struct {
	Height int
	Bars   []drawnBar
}

type drawnBar struct {
	Bar
	Top              int
	Short            string
	Width, UsedWidth string
}

func draw(c Chart) drawing {
	var longest float64
	for _, bar := range c.Bars {
		longest = max(longest, bar.Size)
	}
	percent := func(size float64) string {
		if longest == 0 {
			return "0%"
		}
		return fmt.Sprintf("%.1f%%", 100*size/longest)
	}
	d := drawing{Height: len(c.Bars) * barPitch}
	for i, bar := range c.Bars {
		drawn := drawnBar{Bar: bar, Top: i * barPitch, Short: bar.Label, Width: percent(bar.Size)}
		// Generated names differ at the end as often as at the start.
		if runes := []rune(bar.Label); len(runes) > labelRunes {
			drawn.Short = string(runes[:labelRunes/2]) + "…" + string(runes[len(runes)-labelRunes/2+1:])
		}
		if bar.Used != nil {
			drawn.UsedWidth = percent(bar.Size * *bar.Used)
		}
		d.Bars = append(d.Bars, drawn)
	}
	return d
}
