// Package brief puts costs and reviews in words and tables, for "cost" and "report".
package brief

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-dev/headroom/internal/cli/page"
	"github.com/headroom-dev/headroom/internal/model/price"
	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Money is a cluster's costs, with their currency.
type Money struct {
	Currency price.Currency `json:"currency,omitempty"`
	*v1alpha1.Costs
}

// What a cell shows in place of a value.
const (
	noPrice = "no price"
	unknown = "unknown"
	none    = "-"
)

// priced reports whether any node has a price.
func (m Money) priced() bool { return m.Total.Cost != nil }

func (m Money) podsRead() bool { return m.Total.Requested != nil }

func (m Money) hourly(cost *resource.Quantity) string {
	if cost == nil {
		return noPrice
	}
	return m.Currency.PerHour(*cost)
}

// monthly marks an amount that leaves out some nodes, so that it does not pass for the whole.
func (m Money) monthly(cost *resource.Quantity, unpriced int32) string {
	switch {
	case cost == nil:
		return noPrice
	case unpriced > 0:
		return m.Currency.Monthly(*cost) + "+"
	default:
		return m.Currency.Monthly(*cost)
	}
}

// aMonth reads on from a verb, such as "cost".
func (m Money) aMonth(cost *resource.Quantity, unpriced int32) string {
	text := fmt.Sprintf("%s a month (%s)", m.Currency.Monthly(*cost), m.Currency.PerHour(*cost))
	if unpriced > 0 {
		text += ", not counting " + count(unpriced, "node") + " with no price"
	}
	return text
}

func count[N int | int32 | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Answer returns what "cost" prints. by is one of Groupings.
func (m Money) Answer(by string) []page.Block {
	blocks := []page.Block{{Table: tables[by](m)}, {List: append(append([]string{m.whole()}, m.waste()...), m.gaps()...)}}
	if by == "pool" {
		blocks = append(blocks, page.Block{Table: m.holds()})
	}
	return blocks
}

func (m Money) whole() string {
	if !m.priced() {
		return "The cluster has " + count(m.Total.Nodes, "node") + "."
	}
	return fmt.Sprintf("The cluster has %s, and costs %s.", count(m.Total.Nodes, "node"), m.aMonth(m.Total.Cost, m.Total.Unpriced))
}

// waste says what is idle, what could go and what is held, each in a sentence.
func (m Money) waste() []string {
	total := m.Total
	if total.IdlePercent == nil {
		return nil
	}
	sentence := func(text, link string, cost *resource.Quantity, unpriced int32) string {
		switch {
		case cost != nil:
			return text + link + m.aMonth(cost, unpriced) + "."
		case unpriced > 0 && m.priced():
			return text + ". There is no price for that."
		default:
			return text + "."
		}
	}
	lines := []string{sentence(fmt.Sprintf("%d%% of the cluster is idle", *total.IdlePercent), ", which costs ", total.IdleCost, total.Unpriced)}
	switch going := total.Removable; {
	case going.Nodes > 0:
		lines = append(lines, sentence(count(going.Nodes, "node")+" could be removed", ", which would save ", going.Cost, going.Unpriced))
	case total.Undecided == 0:
		lines = append(lines, "No node could be removed.")
	}
	if held := total.Held; held.Nodes > 0 {
		lines = append(lines, sentence("Something holds "+count(held.Nodes, "half-idle node"), ", at ", held.Cost, held.Unpriced))
	}
	return lines
}

// mostUnpriced is how many types with no price a sentence names.
const mostUnpriced = 8

// gaps says what the figures leave out, and how to have it.
func (m Money) gaps() (lines []string) {
	for _, gap := range m.NotChecked {
		lines = append(lines, sentence(gap))
	}
	if m.podsRead() && m.Total.Undecided > 0 {
		lines = append(lines, fmt.Sprintf(`It is not known whether %s could be removed; "kubectl headroom get nodes -o wide" says why.`, count(m.Total.Undecided, "node")))
	}
	if len(m.Unpriced) == 0 {
		return lines
	}
	var kinds []string
	for _, u := range m.Unpriced[:min(len(m.Unpriced), mostUnpriced)] {
		kind := fmt.Sprint(u.Nodes, " ", cmp.Or(u.InstanceType, "with no instance type"))
		if u.CapacityType == v1alpha1.CapacitySpot {
			kind += " (spot)"
		}
		kinds = append(kinds, kind)
	}
	if more := len(m.Unpriced) - len(kinds); more > 0 {
		kinds = append(kinds, "and "+count(more, "more type"))
	}
	remedy := "An amount with a + leaves them out. Add them to the table of prices, or set their pool's spec.template.price."
	if !m.priced() {
		remedy = `Give --prices a CSV file with the columns "instance type,capacity type,price", or put it in Headroom's ConfigMap ` + install.Prices + "."
	}
	return append(lines, fmt.Sprintf("There is no price for %s: %s. %s", count(m.Total.Unpriced, "node"), strings.Join(kinds, ", "), remedy))
}

// sentence gives a message, as the API words it, a capital and a stop.
func sentence(message string) string {
	if message == "" {
		return ""
	}
	// What starts with a name, such as shop/web, keeps its case.
	if first, _, _ := strings.Cut(message, " "); strings.Trim(first, "abcdefghijklmnopqrstuvwxyz',") == "" {
		message = strings.ToUpper(message[:1]) + message[1:]
	}
	return strings.TrimSuffix(message, ".") + "."
}
