package price

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

// mostTitleRows is how far down the header may be.
const mostTitleRows = 20

// row is one that is not blank. Its number is that of the line on which it starts.
type row struct {
	number int
	cells  []string
	// broken is set if its quotes do not pair up.
	broken bool
}

// cell returns "" for a column that is absent, or that the row stops short of.
func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

func (r row) fault(format string, args ...any) error {
	return fmt.Errorf("row %d: "+format, append([]any{r.number}, args...)...)
}

// quoted is for repeating a cell in a message.
func quoted(cell string) string { return `"` + limits.Excerpt(cell) + `"` }

// sheet is a file cut into cells.
type sheet struct {
	separator    rune
	titles, body []row
	header       row
}

// readSheet takes the separator under which some row names a column of types and one of prices.
func readSheet(data []byte) (*sheet, error) {
	switch {
	case len(data) > MaxBytes.Max:
		return nil, fmt.Errorf("%s; keep only the instance types that you use", MaxBytes)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")), bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return nil, errors.New("this is a workbook; save its sheet as CSV")
	}
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	var first *row
	for _, separator := range ",;\t" {
		rows := readRows(text, separator)
		if at := slices.IndexFunc(rows[:min(len(rows), mostTitleRows+1)], isHeader); at >= 0 {
			return &sheet{separator: separator, titles: rows[:at], header: rows[at], body: rows[at+1:]}, nil
		}
		if first == nil && len(rows) > 0 {
			first = &rows[0]
		}
	}
	if first == nil {
		return nil, errors.New(`the table is empty; it needs a header such as "instance type,price" and a row for each type`)
	}
	return nil, first.fault(`%s is not a header, and none follows; add a row that names the columns, such as "instance type,capacity type,price"`,
		quoted(strings.Join(first.cells, ",")))
}

// decode goes by a byte order mark. Without one, what is not UTF-8 is taken for what Excel saves on Windows.
func decode(data []byte) (string, error) {
	unmarked := unicode.UTF8
	if !utf8.Valid(data) {
		unmarked = charmap.Windows1252
	}
	// NFKC makes plain spaces and digits of the no-break and full-width ones.
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(unmarked.NewDecoder()), norm.NFKC), data)
	if err != nil || bytes.Contains(text, []byte{0}) {
		return "", errors.New(`this is not text in a known encoding; save it as "CSV UTF-8"`)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\u200b", "", "\x1a", "").Replace(string(text)), nil
}

func readRows(text string, separator rune) (rows []row) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	// Past this many, the table has too many prices or is no table.
	for len(rows) <= 2*MaxPrices.Max {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			rows = append(rows, row{number: broken.StartLine, cells: cells, broken: true})
			continue
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) > 0 {
			line, _ := reader.FieldPos(0)
			rows = append(rows, row{number: line, cells: cells})
		}
	}
	return rows
}
