package price

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// summary gives "a 0.5, b spot 1 EUR 4 16Gi".
func summary(rows []v1alpha1.InstancePrice) string {
	var texts []string
	for _, row := range rows {
		words := []string{row.InstanceType, map[string]string{v1alpha1.CapacitySpot: "spot"}[row.CapacityType], plain(row.Price), row.Currency}
		if row.Capacity != nil {
			words = append(words, row.Capacity.Cpu().String(), row.Capacity.Memory().String())
		}
		texts = append(texts, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return strings.Join(texts, ", ")
}

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

var clearTables = map[string]struct{ file, want string }{
	"plain":                     {"instance type,capacity type,price\na,on-demand,0.192\na,spot,0.07\n", "a 0.192, a spot 0.07"},
	"BOM and CRLF":              {"\ufeffinstanceType,price\r\na,1.536\r\n", "a 1.536"},
	"CR":                        {"type,price\ra,1\rb,2", "a 1, b 2"},
	"UTF-16 with tabs":          {utf16(unicode.LittleEndian, "Machine type\tNote\tCost\r\na\t\t€0,5\r\n"), "a 0.5 €"},
	"UTF-16, big end first":     {utf16(unicode.BigEndian, "sku,rate\na,2\n"), "a 2"},
	"Windows-1252":              {"Instanztyp;Preis\na;0,192\xa0\x80\n", "a 0.192 €"},
	"decimal commas":            {"sep=;\ninstance_type;price\na;1,536\nb;0,192\nc;1.234,50\nd;1 234,5\n", "a 1.536, b 0.192, c 1234.5, d 1234.5"},
	"quoted decimal commas":     {"type,price\na,\"0,192\"\nb,\"1,536\"\n", "a 0.192, b 1.536"},
	"thousands":                 {"type,price\na,\"¥1,234.50\"\nb,1'234.5\nc,\"1,234,567\"\n", "a 1234.5 ¥, b 1234.5 ¥, c 1234567 ¥"},
	"signs and units":           {"type,price\na, $ 0.5 \nb,0.5 USD/hr\nc,US$.5 per hour\n", "a 0.5 USD, b 0.5 USD, c 0.5 USD"},
	"another dollar":            {"type,price,currency\na,$1,cad\n", "a 1 CAD"},
	"currency in the heading":   {"TYPE,EUR/h\na,1\n", "a 1 EUR"},
	"exponent":                  {"type,price\na,4.2E-03\n", "a 0.0042"},
	"order and extra columns":   {"Owner,PricePerHour,Purchase Option,Instance Type,Price per vCPU\n\"x, y\",1,SPOT,a,9\n", "a spot 1"},
	"title, blanks and a total": {"Our prices,\n,\ntype,price\n\n# old,7\na,1\n,\nGPU nodes:,\ntype,price\nb,2\nTotal,3\n,3\n", "a 1, b 2"},
	"same row twice":            {"type,capacity type,price\na,,1\nA,On Demand,1.00\n", "a 1"},
	"spot as a flag":            {"type,spot,price\na,yes,1\na,FALSE,3\n", "a spot 1, a 3"},
	"spot under any heading":    {"instance,type,price\na,spot,1\na,regular,3\n", "a spot 1, a 3"},
	"a column for each":         {"type,on-demand,spot\na,3,1\nb,4,\nc,n/a,2\n", "a 3, a spot 1, b 4, c spot 2"},
	"hourly beside monthly":     {"type,monthly cost,price,hourly cost\na,730,9,1\n", "a 1"},
	"a catalogue's export": {"Name,API Name,Instance Memory,vCPUs,On Demand,Linux Reserved cost,Linux Spot Minimum cost\n" +
		"M6I Large,m6i.large,8.0 GiB,2 vCPUs,$0.096 hourly,$0.06 hourly,unavailable\n", "m6i.large 0.096 $ 2 8Gi"},
	"sizes":      {"type,price,cpu,memory\na,1,2,8\nb,1,500m,512Mi\nc,1,4,16 GB\nd,1,,\n", "a 1 2 8Gi, b 1 500m 512Mi, c 1 4 16Gi, d 1"},
	"MiB":        {"type,price,cores,RAM (MiB)\na,0.5,4,\"16,384\"\n", "a 0.5 4 16Gi"},
	"own, so 0":  {"type,price\na,0\n", "a 0"},
	"unit named": {"sku,unit price,unit of measure\na,1,1 Hour\n", "a 1"},
}

func TestParseReadsWhatSpreadsheetsSave(t *testing.T) {
	for name, c := range clearTables {
		if rows, err := Parse([]byte(c.file)); err != nil || summary(rows) != c.want {
			t.Errorf("%s: got %q and %v, want %q", name, summary(rows), err, c.want)
		}
	}
}

var unclearTables = map[string]string{
	"":                                                  "the table is empty",
	"PK\x03\x04":                                        "save its sheet as CSV",
	"t\x00y\x00":                                        "CSV UTF-8",
	"a,0.1\nb,0.2\n":                                    `row 1: "a,0.1" is not a header`,
	"type,price\n":                                      "row 1: no price follows",
	"type,price\na,1\n\nA,2\n":                          "row 4: A costs 2 here and 1 in row 2; keep one row",
	"type,price\na,0.5\nb,\"1,234\"\n":                  `row 3: "1,234" could be 1234 or 1.2340`,
	"type;price\na;1,234\n":                             `row 2: "1,234" could be 1234 or 1,2340`,
	"type;price\na;0,5\nb;1.234\n":                      `row 3: "1.234" could be 1234 or 1,2340`,
	"type,price\na,0,192\n":                             "row 2: a comma seems to split",
	"type,price,note\na,0,192\n":                        "row 2: a comma seems to split",
	"type,price\na,1.2.3\n":                             `row 2: "1.2.3" is not a price`,
	"type,price\na,192m\n":                              `row 2: "192m" is not a price`,
	"type,price\na,#REF!\n":                             `row 2: "#REF!" is not a price`,
	"type,price\na,-1\n":                                "is negative",
	"type,price\na,(1.00)\n":                            "is negative",
	"type,price\na,1e20\n":                              "is too high",
	"type,price\na,\nb,1\n":                             "row 2: a has no price",
	"type,price\na,1\n,2\nb,3\n":                        "row 3: there is a price but no instance type",
	"type,price\nm6i large,1\n":                         `row 2: "m6i large" is not an instance type`,
	"type,price\n\x1b[2J,1\n":                           `row 2: "\x1b[2J" is not an instance type`,
	"type,price\na,\"1\nb,2\n":                          "row 2: a quote is out of place",
	"type,Price per month\na,140\n":                     `row 1: the column "Price per month" is not by the hour`,
	"type,price\na,$140/mo\n":                           `row 2: "$140/mo" is not by the hour`,
	"type,price,period\na,140,monthly\n":                `row 2: the price is for "monthly"`,
	"Monthly prices\ntype,price\na,140\n":               "row 1: the title suggests",
	"type,list price,our price\na,2,1\n":                `row 1: both "list price" and "our price"`,
	"type,price\na,$1\nb,2\nc,€3\n":                     "row 4: the price is in €, but row 2 has $",
	"type,price,currency\na,$1,USD\nb,$1,CAD\n":         "row 3: the price is in CAD",
	"type,price (USD)\na,£1\n":                          "the price is in £",
	"type,price,currency\na,1,gold\n":                   `row 2: "gold" is not a currency`,
	"type,capacity type,price\na,reserved,1\n":          `row 2: "reserved" in the column "capacity type" is not a capacity type`,
	"type,price,cpu,memory\na,1,4,16384\n":              "is too much to be in GiB",
	"type,price,cpu,memory\na,1,many,16\n":              `row 2: "many" is not a number of CPUs`,
	"type,price,cpu,memory\na,1,4,16\na,1,8,16\n":       "row 3: a has another size in row 2",
	"type,price\n" + strings.Repeat("a,x\n", 9):         "and 4 more like those",
	"type,price\n" + strings.Repeat("a,1\n", 3*5_000+1): "the limit is 5000 prices",
}

func TestParseNamesWhatIsUnclear(t *testing.T) {
	for file, want := range unclearTables {
		if rows, err := Parse([]byte(file)); err == nil || rows != nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %q and %v, want %q", file, summary(rows), err, want)
		}
	}
}

// FuzzParse checks that a snapshot, which writes a table anew, holds the same prices.
func FuzzParse(f *testing.F) {
	for _, c := range clearTables {
		f.Add([]byte(c.file))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		rows, err := Parse(file)
		if err != nil {
			return
		}
		if again, err := Parse([]byte(Write(rows))); err != nil || summary(again) != summary(rows) {
			t.Errorf("%q became %q and %v", summary(rows), summary(again), err)
		}
	})
}

func TestTableGivesSpotNodesOnlySpotPrices(t *testing.T) {
	rows, err := Parse([]byte("type,on-demand,spot\nA,3,1\nb,4,\nc,,2\n"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ instanceType, capacityType, want string }{
		{"a", "on-demand", "3 true"}, {"a", "", "3 true"}, {"a", "spot", "1 true"}, {"b", "spot", "0 false"}, {"c", "", "0 false"}, {"", "", "0 false"},
	} {
		price, found := NewTable(rows).Of(map[string]string{"beta.kubernetes.io/instance-type": c.instanceType, "karpenter.sh/capacity-type": c.capacityType})
		if got := fmt.Sprint(&price, found); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAmountsInWords(t *testing.T) {
	for _, c := range []struct {
		currency                Currency
		amount, hourly, monthly string
	}{
		{"", "10.485", "$10.49/h", "$7,654"}, {"EUR", "0.5", "€0.50/h", "€365"}, {"CHF", "0.0042", "CHF 0.0042/h", "CHF 3"},
		{"USD", "-1234.5", "-$1,234.50/h", "-$901,185"}, {"", "0", "$0.00/h", "$0"}, {"£", "0.0001", "£0.0001/h", "£0.07"},
	} {
		amount := resource.MustParse(c.amount)
		if hourly, monthly := c.currency.PerHour(amount), c.currency.Monthly(amount); hourly != c.hourly || monthly != c.monthly {
			t.Errorf("%+v: got %s and %s", c, hourly, monthly)
		}
	}
}
