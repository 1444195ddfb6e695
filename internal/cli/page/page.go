// Package page writes one document as text, Markdown or HTML. Every string in it is plain text, whoever wrote it.
package page

// Page is a document.
type Page struct {
	Title, Subtitle string
	// Figures are the headlines.
	Figures  []Figure
	Sections []Section
	Footer   string
}

// Tone colours an answer. Its words must say the same, for readers who see no colour.
type Tone string

// The tones. The empty one is neutral.
const (
	Good    Tone = "good"
	Warning Tone = "warning"
	Bad     Tone = "bad"
)

// Figure is a headline.
type Figure struct {
	Label, Value, Detail string
	Tone                 Tone
}

// Section is one topic.
type Section struct {
	Title string
	// Charts show only in HTML, so they must add nothing to the blocks' facts.
	Charts []Chart
	Blocks []Block
}

// Block is whichever of its parts are set, in their order here.
type Block struct {
	Text  string
	Table Table
	List  []string
}

// Table is left out if it has no rows.
type Table struct {
	Columns []Column
	Rows    [][]string
	// Sums counts the rows at the end that sum up. The last of them is the total.
	Sums int
}

// Column heads a column.
type Column struct {
	Name string
	Kind Kind
}

// Kind says how a column is set.
type Kind string

// The kinds of column.
const (
	Name   Kind = "name"
	Number Kind = "number"
	Prose  Kind = "prose"
)

// Chart compares some wholes, each with a used part.
type Chart struct {
	Title string
	Bars  []Bar
}

// Bar is one whole. Size is in the same unit for all of a chart's bars.
type Bar struct {
	Label, Value string
	Size         float64
	// Used is a share of Size, or nil if it is not known.
	Used *float64
}
