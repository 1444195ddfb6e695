package poolset

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

const (
	recordKey    = "headroom.dev/pool-set-record"
	recordFormat = 1
	// fieldManager is apart from that of Headroom's other writes, since it is a sign of who made an object.
	fieldManager = "headroom-pool-set"
)

// record is stored in an annotation of each copy. Every later release must read it.
type record struct {
	Format int    `json:"format"`
	Set    string `json:"set"`
	Pool   string `json:"pool"`
	// SetUID is only on Services. A set without a serviceRef deletes none but its own, as its author may lack that right.
	SetUID types.UID `json:"setUID,omitempty"`
	// PoolUID, PoolLabels and Pin are as the pool last was while it was chosen.
	PoolUID    types.UID             `json:"poolUID,omitempty"`
	PoolLabels labels.Set            `json:"poolLabels,omitempty"`
	Pin        *metav1.LabelSelector `json:"pin,omitempty"`
	// Labels and Annotations are the keys that the set put on the copy. Any others are left alone.
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
}

// readRecord returns nil for text that is no record, or is that of an object with another name. It fails for an unknown format.
func readRecord(text, name string) (*record, error) {
	r := &record{}
	err := json.Unmarshal([]byte(text), r)
	switch {
	case r.Format > recordFormat:
		return nil, fmt.Errorf("its annotation %s has format %d, which takes a newer Headroom", recordKey, r.Format)
	case err == nil && r.Format == recordFormat && (name == childName(deployments, r.Set, r.Pool) || name == childName(statefulSets, r.Set, r.Pool)):
		return r, nil
	default:
		return nil, nil
	}
}

// childName returns the name of a pool's workload and Service: SET-POOL, or where that will not do, the start of it and a hash.
func childName(k *kind, set, pool string) string {
	longest := content.DNS1123LabelMaxLength
	if k == statefulSets {
		longest = 52 // Its name and a revision's hash make a label's value.
	}
	name := set + "-" + pool
	if len(name) <= longest && len(content.IsDNS1123Label(name)) == 0 {
		return name
	}
	return hashed(name, set+"/"+pool, longest)
}

// poolLabel returns the value of the label that names a pool.
func poolLabel(pool string) string {
	if len(content.IsLabelValue(pool)) == 0 {
		return pool
	}
	return hashed(pool, pool, content.LabelValueMaxLength)
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

func hashed(text, identity string, longest int) string {
	sum := sha256.Sum256([]byte(identity))
	suffix := fmt.Sprintf("-%x", sum[:4])
	stem := notInNames.ReplaceAllString(strings.ToLower(text), "-")
	return strings.TrimLeft(strings.TrimRight(stem[:min(len(stem), longest-len(suffix))], "-")+suffix, "-")
}
