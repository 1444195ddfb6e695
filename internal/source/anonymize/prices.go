package anonymize

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model/price"
)

// noteInstanceType remembers how nodes spell a type, since a table of prices matches it in any case.
func (r *replacer) noteInstanceType(key, value string) {
	if r.collecting && (key == corev1.LabelInstanceTypeStable || key == corev1.LabelInstanceType) {
		r.instanceTypes[strings.ToLower(value)] = value
	}
}

// prices replaces the instance types in a table, and keeps its amounts.
func (r *replacer) prices(table string) string {
	rows, _ := price.Parse([]byte(table)) // A snapshot holds only a table that Headroom wrote.
	for i, row := range rows {
		rows[i].InstanceType = r.name(cmp.Or(r.instanceTypes[strings.ToLower(row.InstanceType)], row.InstanceType))
	}
	return price.Write(rows)
}
