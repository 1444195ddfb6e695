package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model/price"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// InputPrices bears on no verdict, so only answers about money say that it is unread.
const InputPrices Input = "the table of prices"

const (
	// PricesKey holds the table in a ConfigMap that has several keys.
	PricesKey = "prices.csv"
	// PricesFaultKey is where a snapshot keeps what was wrong with a table, in place of the table.
	PricesFaultKey = "headroom.fault"
)

// Prices is what is kept of the ConfigMap of prices. It has rows or a fault.
type Prices struct {
	Rows  []v1alpha1.InstancePrice
	Fault string
	table price.Table
}

// PricesOf makes the record of valid rows.
func PricesOf(rows []v1alpha1.InstancePrice) *Prices {
	return &Prices{Rows: rows, table: price.NewTable(rows)}
}

// NewPrices reads the ConfigMap of prices. kubectl names the key after the file, and puts what is not UTF-8 in binaryData.
func NewPrices(configMap *corev1.ConfigMap) *Prices {
	files := map[string][]byte{}
	maps.Copy(files, configMap.BinaryData)
	for key, text := range configMap.Data {
		files[key] = []byte(text)
	}
	if fault := files[PricesFaultKey]; len(fault) > 0 {
		return &Prices{Fault: string(fault)}
	}
	data, found := files[PricesKey]
	if !found && len(files) != 1 {
		return &Prices{Fault: fmt.Sprintf("it has %d keys; give it one, or put the table under %s", len(files), PricesKey)}
	} else if !found {
		data = slices.Collect(maps.Values(files))[0]
	}
	rows, err := price.Parse(data)
	if err != nil {
		return &Prices{Fault: strings.ReplaceAll(err.Error(), "\n", ". ")}
	}
	return PricesOf(rows)
}

// SetPrices replaces the table of prices. after is nil if there is none.
func (c *Cluster) SetPrices(_, after *Prices) { c.Catalog.Prices = after }

// PriceTable returns the cluster's own prices. It is empty if there are none, or if PriceGap says why.
func (c Catalog) PriceTable() price.Table {
	if c.Prices == nil {
		return price.Table{}
	}
	return c.Prices.table
}

// PriceGap says why PriceTable may lack what the cluster's owner put there, or returns "".
func (c Catalog) PriceGap(unread Unread) string {
	if gap, lacks := unread[InputPrices]; lacks {
		return string(InputPrices) + " could not be read (" + gap.Why + ")"
	}
	if c.Prices != nil && c.Prices.Fault != "" {
		return string(InputPrices) + " in Headroom's ConfigMap is not used: " + c.Prices.Fault
	}
	return ""
}
