package price

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// mostFaults is how many rows an error names.
const mostFaults = 5

// Parse reads a table as a spreadsheet saves it. It takes all of it or none: the error has a line for each unclear row.
func Parse(data []byte) ([]v1alpha1.InstancePrice, error) {
	s, err := readSheet(data)
	if err != nil {
		return nil, err
	}
	l, err := s.layout()
	if err != nil {
		return nil, err
	}
	p := &parser{sheet: s, columns: l, numbers: s.notation(l), seen: map[Key]entry{}, sized: map[string]entry{}}
	var faults []error
	for i, r := range s.body {
		if err := p.add(r, i == len(s.body)-1); err != nil {
			faults = append(faults, err)
		}
	}
	switch {
	case len(p.prices) > MaxPrices.Max || len(s.titles)+len(s.body) >= 2*MaxPrices.Max:
		return nil, fmt.Errorf("%s; keep only the instance types that you use", MaxPrices)
	case len(faults) > mostFaults:
		return nil, errors.Join(append(faults[:mostFaults], fmt.Errorf("and %d more like those", len(faults)-mostFaults))...)
	case len(faults) > 0:
		return nil, errors.Join(faults...)
	case len(p.prices) == 0:
		return nil, s.header.fault("no price follows the header; add a row for each instance type")
	}
	for i := range p.prices {
		p.prices[i].Currency = string(p.currency)
	}
	return p.prices, nil
}

type parser struct {
	*sheet
	columns layout
	numbers notation

	prices []v1alpha1.InstancePrice
	// seen holds the first entry for each key, and sized the first with a size for each type.
	seen  map[Key]entry
	sized map[string]entry
	// currency was first named in currencyRow.
	currency    Currency
	currencyRow int
}

type entry struct {
	v1alpha1.InstancePrice
	row int
}

var totalWord = wordIn(`total|subtotal|sum|summe|average`)

func (p *parser) add(r row, last bool) error {
	name := r.cell(p.columns.instanceType)
	valid := name != "" && len(content.IsLabelValue(name)) == 0
	priced := slices.ContainsFunc(p.columns.prices, func(c priceColumn) bool { return r.cell(c.index) != "" })
	switch {
	case strings.HasPrefix(r.cell(0), "#"), slices.Equal(r.cells, p.header.cells):
		return nil
	case r.broken:
		return r.fault(`a quote is out of place; put the whole cell in quotes, and double those inside it`)
	case !valid && !priced, name == "" && last, totalWord.MatchString(words(cmp.Or(name, r.cell(0)))):
		return nil // A heading, a footnote or a sum.
	case name == "":
		return r.fault("there is a price but no instance type; fill that in on every row")
	case !valid:
		return r.fault("%s is not an instance type; write it as in the nodes' label %s", quoted(name), corev1.LabelInstanceTypeStable)
	case p.splitsNumber(r):
		return r.fault(`a comma seems to split the price in two; put the price in quotes, or write it as 0.192`)
	case !priced && len(p.columns.prices) == 1:
		return r.fault(`%s has no price; fill it in, write "n/a" or delete the row`, name)
	}
	if period := r.cell(p.columns.period); periodWord.MatchString(words(period)) {
		return r.fault("the price is for %s; %s", quoted(period), makeHourly)
	}
	capacityType, err := p.capacityType(r)
	if err != nil {
		return err
	}
	size, err := p.size(r)
	for _, c := range p.columns.prices {
		if cell := r.cell(c.index); err == nil && cell != "" && !saysNone(cell) {
			err = p.addPrice(r, c, v1alpha1.InstancePrice{InstanceType: name, CapacityType: cmp.Or(c.capacityType, capacityType), Capacity: size})
		}
	}
	return err
}

// splitsNumber looks for what a comma in a number, with no quotes around it, leaves: a whole number and then
// digits, in a row that has a cell too many or where the whole number is 0.
func (p *parser) splitsNumber(r row) bool {
	return p.separator == ',' && slices.ContainsFunc(p.columns.prices, func(c priceColumn) bool {
		whole, next := r.cell(c.index), r.cell(c.index+1)
		if next == "" || onlyDigits(next[:1]) == "" || strings.Contains(whole, ".") {
			return false
		}
		return len(r.cells) > len(p.header.cells) || onlyDigits(whole) == "0" && c.index+1 != p.columns.cpu && c.index+1 != p.columns.memory && !strings.Contains(next, ".")
	})
}

func (p *parser) capacityType(r row) (string, error) {
	if flags[strings.ToLower(r.cell(p.columns.spotFlag))] {
		return v1alpha1.CapacitySpot, nil
	}
	cell := r.cell(p.columns.capacityType)
	capacityType, known := capacityTypes[letters(cell)]
	if !known || onlyDigits(cell) != "" {
		return "", r.fault("%s in the column %s is not a capacity type; write on-demand or spot, and give reserved nodes' price as on-demand",
			quoted(cell), quoted(p.header.cell(p.columns.capacityType)))
	}
	return capacityType, nil
}

// size is nil unless the row has both CPU and memory.
func (p *parser) size(r row) (corev1.ResourceList, error) {
	cpuCell, memoryCell := r.cell(p.columns.cpu), r.cell(p.columns.memory)
	if cpuCell == "" || memoryCell == "" || saysNone(cpuCell) || saysNone(memoryCell) {
		return nil, nil
	}
	cpu, err := p.numbers.cpu(cpuCell)
	if err != nil {
		return nil, r.fault("%s %w", quoted(cpuCell), err)
	}
	memory, err := p.numbers.memory(memoryCell, p.columns.memoryUnit, cpu)
	if err != nil {
		return nil, r.fault("the memory %s %w", quoted(memoryCell), err)
	}
	return corev1.ResourceList{corev1.ResourceCPU: cpu, corev1.ResourceMemory: memory}, nil
}

func (p *parser) addPrice(r row, c priceColumn, row v1alpha1.InstancePrice) error {
	price, currency, err := p.numbers.price(r.cell(c.index))
	if err != nil {
		return r.fault("%s %w", quoted(r.cell(c.index)), err)
	}
	if err := p.noteCurrencies(r, currencyIn(p.header.cell(c.index)), currency); err != nil {
		return err
	}
	row.Price = price
	key := KeyOf(row)
	if first, found := p.sized[key.instanceType]; !found && row.Capacity != nil {
		p.sized[key.instanceType] = entry{row, r.number}
	} else if row.Capacity != nil && !equality.Semantic.DeepEqual(first.Capacity, row.Capacity) {
		return r.fault("%s has another size in row %d; make them the same", row.InstanceType, first.row)
	}
	if first, found := p.seen[key]; !found {
		p.seen[key], p.prices = entry{row, r.number}, append(p.prices, row)
	} else if first.Price.Cmp(price) != 0 {
		return r.fault("%s costs %s here and %s in row %d; keep one row for each instance type and capacity type, such as those of your region",
			row.InstanceType, plain(price), plain(first.Price), first.row)
	}
	return nil
}

func (p *parser) noteCurrencies(r row, named ...Currency) error {
	if cell := r.cell(p.columns.currency); cell != "" {
		currency, known := ParseCurrency(cell)
		if !known {
			return r.fault("%s is not a currency; write a code such as USD", quoted(cell))
		}
		named = append(named, currency)
	}
	for _, currency := range named {
		merged, same := p.currency.Merge(currency)
		if !same {
			return r.fault("the price is in %s, but row %d has %s; convert them all to one currency", currency, p.currencyRow, p.currency)
		}
		if p.currency == "" {
			p.currencyRow = r.number
		}
		p.currency = merged
	}
	return nil
}

// plain writes a quantity as a decimal number.
func plain(q resource.Quantity) string {
	text := q.AsDec().String()
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

// Write returns a table that Parse reads as the same rows.
func Write(rows []v1alpha1.InstancePrice) string {
	records := [][]string{{"instance type", "capacity type", "price per hour", "currency", "cpu", "memory (bytes)"}}
	for _, row := range rows {
		var cpu, memory string
		if len(row.Capacity) > 0 {
			cpu, memory = plain(*row.Capacity.Cpu()), strconv.FormatInt(row.Capacity.Memory().Value(), 10)
		}
		records = append(records, []string{row.InstanceType, row.CapacityType, plain(row.Price), row.Currency, cpu, memory})
	}
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(records) // A buffer does not fail.
	return out.String()
}
