package price

import (
	"regexp"
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// The names of columns, in lower case with only their letters. Of several in one header, the earlier here counts.
var (
	typeNames = strings.Fields(`instancetype instancetypes nodekubernetesioinstancetype apiname machinetype vmsize vmtype instancesize nodetype nodesize servertype
		instanztyp armskuname skuname instance instancename machine vm flavor flavour shape sku type typ size name`)
	capacityNames = strings.Fields(`capacitytype karpentershcapacitytype purchaseoption purchasetype purchasingoption pricingmodel pricemodel pricetype provisioningmodel
		lifecycle instancelifecycle markettype market termtype`)
	spotFlagNames = strings.Fields(`spot isspot preemptible`)
	currencyNames = strings.Fields(`currency currencycode währung`)
	periodNames   = strings.Fields(`period billingperiod priceunit unitofmeasure unit per interval`)
	cpuNames      = strings.Fields(`vcpu vcpus cpu cpus cpucores cpucount vcpucount cores`)
	memoryName    = regexp.MustCompile(`^(?:instance)?(?:memory|mem|ram)(?:size)?(?:in)?([mgt]i?b?|bytes)?$`)
)

// These look for words in a heading, as words gives them.
var (
	priceWord    = wordIn(`prices?|costs?|rate|hourly|monthly|on ?demand|preis|kosten|prix|precio`)
	hourWord     = wordIn(`h|hrs?|hours?|hourly|stunde|std|heure|hora`)
	periodWord   = wordIn(`mo|mth|months?|monthly|monat|monatlich|mois|mes|yr|years?|yearly|annual|annually|jahr|days?|daily|weeks?|weekly|min|minutes?|sec|seconds?`)
	spotWord     = wordIn(`spot|preemptible`)
	onDemandWord = wordIn(`on ?demand`)
	// otherWord marks a heading that is about prices, but not about what one node costs.
	otherWord = wordIn(`reserved|savings?|discount|committed|total|v?cpus?|cores?|gi?b|model|type|date|source|currency|interrupt\w*|cents?`)

	humps      = regexp.MustCompile(`(\p{Ll}{2})(\p{Lu})`)
	wordOrSign = regexp.MustCompile(`\pL+|\p{Sc}`)
)

func wordIn(words string) *regexp.Regexp { return regexp.MustCompile(`(^| )(` + words + `)( |$)`) }

// words gives "price per hour $" for "PricePerHour ($)".
func words(text string) string {
	return strings.ToLower(strings.Join(wordOrSign.FindAllString(humps.ReplaceAllString(text, "$1 $2"), -1), " "))
}

func letters(text string) string { return strings.ReplaceAll(words(text), " ", "") }

// column returns the index of the cell with the best of some names, or -1.
func (r row) column(names []string) int {
	best, rank := -1, len(names)
	for i, cell := range r.cells {
		if at := slices.Index(names[:rank], letters(cell)); at >= 0 {
			best, rank = i, at
		}
	}
	return best
}

func isHeader(r row) bool {
	return !r.broken && r.column(typeNames) >= 0 && slices.ContainsFunc(r.cells, namesPrice)
}

func namesPrice(heading string) bool {
	w := words(heading)
	isPrice := priceWord.MatchString(w) || spotWord.MatchString(w) || currencyIn(heading) != "" || slices.Contains([]string{"per hour", "hour"}, w)
	return isPrice && !otherWord.MatchString(w) && !slices.Contains(periodNames, letters(heading))
}

// currencyIn finds a sign or a code in a heading. Many codes are words too, so only the commonest count in lower case.
func currencyIn(heading string) (found Currency) {
	for _, word := range wordOrSign.FindAllString(humps.ReplaceAllString(heading, "$1 $2"), -1) {
		c, ok := ParseCurrency(word)
		if ok && (signs[c] != "" || string(c) == word && !slices.Contains([]string{"ALL", "TOP", "AMD", "TRY"}, word)) {
			found, _ = found.Merge(c)
		}
	}
	return found
}

// layout says which column holds what. One that is absent is -1.
type layout struct {
	instanceType, capacityType, spotFlag, currency, period, cpu, memory int
	// memoryUnit is the one that the heading gives, or empty.
	memoryUnit string
	prices     []priceColumn
}

type priceColumn struct {
	index int
	// capacityType is empty unless the heading names one.
	capacityType string
	hourly       bool
}

func (s *sheet) layout() (l layout, err error) {
	h := s.header
	l = layout{instanceType: h.column(typeNames), capacityType: h.column(capacityNames), spotFlag: h.column(spotFlagNames),
		currency: h.column(currencyNames), period: h.column(periodNames), cpu: h.column(cpuNames), memory: -1}
	// A column called "spot" holds either yes and no, or prices.
	if s.anyIn(l.spotFlag, func(cell string) bool { _, isFlag := flags[strings.ToLower(cell)]; return !isFlag }) {
		l.spotFlag = -1
	}
	for i, heading := range h.cells {
		if match := memoryName.FindStringSubmatch(letters(heading)); match != nil && l.memory < 0 {
			l.memory, l.memoryUnit = i, match[1]
		}
		// Whatever such a column is called, to pass it over would give spot prices to on-demand nodes.
		if l.capacityType < 0 && i != l.instanceType && i != l.spotFlag && s.anyIn(i, isSpot) {
			l.capacityType = i
		}
	}
	l.prices, err = s.priceColumns(l)
	return l, err
}

// anyIn leaves out repeats of the header.
func (s *sheet) anyIn(column int, matches func(cell string) bool) bool {
	return column >= 0 && slices.ContainsFunc(s.body, func(r row) bool { return matches(r.cell(column)) && !slices.Equal(r.cells, s.header.cells) })
}

// priceColumns returns one column, or one for each capacity type.
func (s *sheet) priceColumns(l layout) ([]priceColumn, error) {
	h, notHourly := s.header, ""
	var found []priceColumn
	for i, heading := range h.cells {
		w := words(heading)
		switch {
		case !namesPrice(heading) || i == l.capacityType || i == l.spotFlag:
		case periodWord.MatchString(w) && !hourWord.MatchString(w):
			notHourly = heading
		case spotWord.MatchString(w):
			found = append(found, priceColumn{i, v1alpha1.CapacitySpot, hourWord.MatchString(w)})
		case onDemandWord.MatchString(w):
			found = append(found, priceColumn{i, v1alpha1.CapacityOnDemand, hourWord.MatchString(w)})
		default:
			found = append(found, priceColumn{i, "", hourWord.MatchString(w)})
		}
	}
	switch {
	case len(found) == 0 && notHourly != "":
		return nil, h.fault("the column %s is not by the hour; %s", quoted(notHourly), makeHourly)
	case len(found) == 0:
		return nil, h.fault(`no column holds prices; add one called "price per hour"`)
	}
	var chosen []priceColumn
	for _, c := range found {
		rivals := func(other priceColumn) bool {
			return other.index != c.index && (other.capacityType == v1alpha1.CapacitySpot) == (c.capacityType == v1alpha1.CapacitySpot) && (other.hourly || !c.hourly)
		}
		switch at := slices.IndexFunc(found, rivals); {
		case at < 0:
			chosen = append(chosen, c)
		case found[at].hourly == c.hourly && (c.hourly || !slices.ContainsFunc(found, func(other priceColumn) bool { return other.hourly && rivals(other) })):
			return nil, h.fault("both %s and %s could be the price; delete or rename one", quoted(h.cell(c.index)), quoted(h.cell(found[at].index)))
		}
	}
	return chosen, s.checkTitles(chosen)
}

// checkTitles refuses a table whose title speaks of months, unless its columns speak of hours.
func (s *sheet) checkTitles(columns []priceColumn) error {
	if slices.ContainsFunc(columns, func(c priceColumn) bool { return c.hourly }) {
		return nil
	}
	for _, title := range s.titles {
		if w := words(strings.Join(title.cells, " ")); periodWord.MatchString(w) && priceWord.MatchString(w) && !hourWord.MatchString(w) {
			return title.fault(`the title suggests that the prices are not by the hour; if they are, call their column "price per hour", and else %s`, makeHourly)
		}
	}
	return nil
}

const makeHourly = "give the price of one node for an hour, which is a month's divided by 730"
