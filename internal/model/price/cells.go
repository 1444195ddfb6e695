package price

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// capacityTypes is by a cell's letters.
var capacityTypes = map[string]string{
	"": "", "spot": v1alpha1.CapacitySpot, "preemptible": v1alpha1.CapacitySpot, "lowpriority": v1alpha1.CapacitySpot,
	"ondemand": v1alpha1.CapacityOnDemand, "od": v1alpha1.CapacityOnDemand, "regular": v1alpha1.CapacityOnDemand, "standard": v1alpha1.CapacityOnDemand,
	"normal": v1alpha1.CapacityOnDemand, "payasyougo": v1alpha1.CapacityOnDemand, "payg": v1alpha1.CapacityOnDemand,
}

func isSpot(cell string) bool {
	return len(cell) < 20 && capacityTypes[letters(cell)] == v1alpha1.CapacitySpot
}

var flags = map[string]bool{"": false, "no": false, "n": false, "false": false, "0": false, "yes": true, "y": true, "true": true, "1": true, "x": true}

// saysNone reports whether a cell says in so many words that there is no value.
func saysNone(cell string) bool {
	return slices.Contains([]string{"-", "–", "—", "n/a", "#n/a", "na", "none", "null", "unavailable", "not available"}, strings.ToLower(cell))
}

var (
	// amount parts a cell into what comes before its number, the digits with their marks, an exponent, and the rest.
	amount  = regexp.MustCompile(`^([^\d.,]*)([.,]?\d(?:[\d.,'’ ]*\d)?)([eE][+-]?\d{1,2})?(\D*)$`)
	grouped = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([.,'’ ]\d{2,3})*[.,'’ ]\d{3})$`)
	// twoWays is a number whose one mark could be a decimal or a thousands mark.
	twoWays = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	perHour = regexp.MustCompile(`(?i)(/|\bper |\ban |\bpro )? *\b(h|hrs?|hours?|hourly|stunde|std)\.?$`)
)

// decimalMark returns the one that digits show beyond doubt, or "".
func decimalMark(digits string) string {
	at := strings.LastIndexAny(digits, ".,")
	if at < 0 || twoWays.MatchString(digits) || strings.Count(digits, digits[at:at+1]) > 1 {
		return ""
	}
	return digits[at : at+1]
}

// notation is a sheet's decimal mark. It is empty if its numbers show none, or both.
type notation string

func (s *sheet) notation(l layout) notation {
	var marks []string
	for _, r := range s.body {
		for _, c := range l.prices {
			if parts := amount.FindStringSubmatch(r.cell(c.index)); parts != nil {
				if mark := decimalMark(parts[2]); mark != "" && !slices.Contains(marks, mark) {
					marks = append(marks, mark)
				}
			}
		}
	}
	switch {
	case len(marks) == 1:
		return notation(marks[0])
	case len(marks) == 0 && s.separator != ';':
		return "."
	default:
		return ""
	}
}

var errNoNumber = errors.New("is not a number")

// number reads a cell, and returns the text on each side of its number too.
func (n notation) number(cell string) (_ resource.Quantity, before, after string, _ error) {
	parts := amount.FindStringSubmatch(cell)
	if parts == nil || len(cell) > limits.QuantityDigits.Max {
		return resource.Quantity{}, "", "", errNoNumber
	}
	whole, fraction, mark := parts[2], "", decimalMark(parts[2])
	if twoWays.MatchString(whole) {
		if mark = string(n); mark == "" || !strings.Contains(whole, mark) {
			return resource.Quantity{}, "", "", fmt.Errorf("could be %s or %s0; write it as one of those", onlyDigits(whole), strings.NewReplacer(",", cmp.Or(mark, ","), ".", cmp.Or(mark, ".")).Replace(whole))
		}
	}
	if mark != "" {
		whole, fraction, _ = strings.Cut(whole, mark)
	}
	text := "0" + onlyDigits(whole) + "." + fraction + "0" + parts[3]
	if !grouped.MatchString(whole) || onlyDigits(fraction) != fraction || limits.CheckQuantity(text) != nil {
		return resource.Quantity{}, "", "", errNoNumber
	}
	number, err := resource.ParseQuantity(text)
	if err != nil {
		return resource.Quantity{}, "", "", errNoNumber
	}
	// Afresh, it prints the same however it was written.
	return *resource.NewDecimalQuantity(*number.AsDec(), resource.DecimalSI), strings.TrimSpace(parts[1]), strings.TrimSpace(parts[4]), nil
}

func onlyDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text)
}

// price reads a cell such as "0,192 €" or "$0.192/hr". Its errors read on from the cell's text.
func (n notation) price(cell string) (_ resource.Quantity, currency Currency, _ error) {
	unclear := errors.New("is not a price; write a number, such as 0.192")
	price, before, after, err := n.number(cell)
	switch {
	case errors.Is(err, errNoNumber):
		return price, "", unclear
	case err != nil:
		return price, "", err
	case strings.ContainsAny(before, "-−("):
		return price, "", errors.New("is negative; write what a node costs")
	case periodWord.MatchString(words(after)):
		return price, "", errors.New("is not by the hour; " + makeHourly)
	case TooHigh(price):
		return price, "", fmt.Errorf("is too high: %s", MaxPrice)
	}
	for _, text := range strings.Fields(strings.TrimPrefix(before, "'") + " " + perHour.ReplaceAllString(after, "")) {
		named, known := ParseCurrency(text)
		merged, same := currency.Merge(named)
		if !known || !same {
			return price, "", unclear
		}
		currency = merged
	}
	return price, currency, nil
}

func (n notation) cpu(cell string) (resource.Quantity, error) {
	cpu, before, after, err := n.number(cell)
	if after == "m" {
		cpu = *resource.NewMilliQuantity(cpu.Value(), resource.DecimalSI)
	} else if after != "" && !slices.Contains(cpuNames, letters(after)) && letters(after) != "core" {
		err = errNoNumber
	}
	if err != nil || before != "" || cpu.IsZero() || cpu.CmpInt64(100_000) > 0 {
		return cpu, errors.New("is not a number of CPUs; write one such as 8, or leave the cell empty")
	}
	return cpu, nil
}

// mostGiBForCPU is well above any machine's. More suggests that a bare number is in MiB.
const mostGiBForCPU = 128

// memory takes GB for GiB, as the clouds' price lists mean it. unit is the heading's, or empty.
func (n notation) memory(cell, unit string, cpu resource.Quantity) (resource.Quantity, error) {
	// Unlike a price, memory often runs to thousands, so the mark that is not the sheet's decimal one is taken for theirs.
	if thousands := map[notation]string{".": ",", ",": "."}[n]; thousands != "" && twoWays.MatchString(strings.TrimRight(cell, " KMGTiBb")) {
		cell = strings.Replace(cell, thousands, "", 1)
	}
	number, before, after, err := n.number(cell)
	if err != nil && !errors.Is(err, errNoNumber) {
		return number, err
	}
	if after != "" {
		unit = strings.ToLower(after)
	}
	size := number.AsFloat64Slow()
	if unit == "" && size > mostGiBForCPU*max(cpu.AsFloat64Slow(), 1) {
		return number, errors.New(`is too much to be in GiB; add its unit, or call the column "memory (MiB)"`)
	}
	size *= map[string]float64{"": 1 << 30, "bytes": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}[strings.TrimSuffix(strings.TrimSuffix(unit, "b"), "i")]
	if err != nil || before != "" || size < 1<<20 || size > 1<<50 {
		return number, errors.New("is not an amount of memory; write one such as 32 GiB, or leave the cell empty")
	}
	return *resource.NewQuantity(int64(size), resource.BinarySI), nil
}
