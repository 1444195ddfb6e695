package price

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/currency"
	"k8s.io/apimachinery/pkg/api/resource"
)

// HoursInMonth is a twelfth of a year, as the clouds count it.
const HoursInMonth = 730

// Currency is a code such as EUR or a sign such as €. The empty one is written as $.
type Currency string

var currencySign = regexp.MustCompile(`^[A-Z]{0,2}\p{Sc}$`)

// signs is for the currencies that are better known by a sign. Other dollars keep their codes.
var signs = map[Currency]Currency{"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹", "KRW": "₩"}

// ParseCurrency reads a sign or an ISO 4217 code.
func ParseCurrency(text string) (Currency, bool) {
	text = strings.ToUpper(text)
	if _, err := currency.ParseISO(text); err != nil && !currencySign.MatchString(text) {
		return "", false
	}
	return Currency(text), true
}

// Merge returns the more exact of two names for one currency, or false if they are for two. Either may be empty.
func (c Currency) Merge(other Currency) (Currency, bool) {
	switch {
	case c == "" || other.writtenAs(c):
		return other, true
	case other == "" || c.writtenAs(other):
		return c, true
	default:
		return c, c.sign() == other.sign()
	}
}

// writtenAs reports whether a sign can stand for c, as $ does for any dollar.
func (c Currency) writtenAs(sign Currency) bool {
	unit, err := currency.ParseISO(string(c))
	return c != "" && (c.sign() == sign || err == nil && Currency(fmt.Sprint(currency.NarrowSymbol(unit))) == sign)
}

func (c Currency) sign() Currency { return cmp.Or(signs[c], c, "$") }

// Format writes an hourly amount in dollars: "$10.49/h".
func Format(hourly resource.Quantity) string { return Currency("").PerHour(hourly) }

// PerHour writes an hourly amount: "€10.49/h". One below 1 keeps up to four decimals.
func (c Currency) PerHour(hourly resource.Quantity) string {
	amount, decimals := hourly.AsFloat64Slow(), 2
	if math.Abs(amount) < 1 {
		decimals = 4
	}
	return c.write(amount, decimals) + "/h"
}

// Monthly writes what an hourly amount comes to in a month, with no unit of time: "€7,658".
func (c Currency) Monthly(hourly resource.Quantity) string {
	amount := hourly.AsFloat64Slow() * HoursInMonth
	if amount != 0 && math.Abs(amount) < 1 {
		return c.write(amount, 2)
	}
	return c.write(amount, 0)
}

func (c Currency) write(amount float64, decimals int) string {
	// Rounding first takes a half upwards, as people do.
	scale := math.Pow10(decimals)
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(math.Round(math.Abs(amount)*scale)/scale, 'f', decimals, 64), ".")
	for at := len(whole) - 3; at > 0; at -= 3 {
		whole = whole[:at] + "," + whole[at:]
	}
	if fraction != "" {
		whole += "." + fraction[:2] + strings.TrimRight(fraction[2:], "0")
	}
	sign := string(c.sign())
	if !currencySign.MatchString(sign) {
		sign += " "
	}
	if amount < 0 {
		sign = "-" + sign
	}
	return sign + whole
}
