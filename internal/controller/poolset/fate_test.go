package poolset

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds/poolset"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func TestACopyIsDeletedOnlyOnEvidence(t *testing.T) {
	shop, depot, eks := labels.Set{"kind": "shop"}, labels.Set{"kind": "depot"}, labels.Set{v1alpha1.LabelPlatform: "EKS"}
	selecting := func(set labels.Set) poolset.Choice {
		return poolset.NewChoice(nil, &metav1.LabelSelector{MatchLabels: set})
	}
	named, other := poolset.NewChoice([]string{"a"}, nil), poolset.NewChoice([]string{"b"}, nil)
	site := func(uid types.UID, set labels.Set) *poolset.Site {
		return &poolset.Site{Name: "a", UID: uid, Labels: set}
	}
	pin := &metav1.LabelSelector{MatchLabels: labels.Set{"pool": "a"}}
	declared, derived := &record{Pool: "a", PoolUID: "1", PoolLabels: shop, Pin: pin}, &record{Pool: "a", PoolLabels: eks, Pin: pin}
	for name, test := range map[string]struct {
		choice  poolset.Choice
		site    *poolset.Site
		was     *record
		deleted types.UID
		want    fate
	}{
		"a pool is new":                             {selecting(shop), site("1", shop), nil, "", fateRun},
		"a pool was never chosen":                   {selecting(shop), site("1", depot), nil, "", fateNone},
		"a named pool never existed":                {named, nil, nil, "", fateNone},
		"the set drops a pool":                      {other, site("1", shop), declared, "", fateDelete},
		"the set drops a pool that is lost":         {other, nil, declared, "", fateDelete},
		"the set drops a pool that emptied":         {other, nil, derived, "", fateDelete},
		"the pool is relabelled":                    {selecting(shop), site("1", depot), declared, "", fateDelete},
		"the pool is deleted":                       {selecting(shop), nil, declared, "1", fateDelete},
		"the pool is deleted, and derived again":    {selecting(shop), site("", eks), declared, "1", fateDelete},
		"a named pool is deleted, and derived":      {named, site("", eks), declared, "1", fateRun},
		"the pool is lost":                          {selecting(shop), nil, declared, "", fateLost},
		"the pool is lost, and derived again":       {selecting(shop), site("", eks), declared, "", fateLost},
		"the pool is lost, and declared bare":       {selecting(shop), site("2", nil), declared, "", fateLost},
		"the pool is lost, after an earlier delete": {selecting(shop), nil, declared, "0", fateLost},
		"a named pool lost what overrides go by":    {named, site("", eks), declared, "", fateLost},
		"the pool is lost, and restored":            {selecting(shop), site("2", shop), declared, "", fateRun},
		"a derived pool emptied":                    {selecting(eks), nil, derived, "", fateEmptied},
		"a pool that can grow emptied":              {selecting(eks), &poolset.Site{Name: "a", Empty: true}, derived, "", fateRun},
	} {
		got, site := decide(test.choice, test.site, test.was, test.deleted)
		if got != test.want {
			t.Errorf("%s: the fate is %d, want %d", name, got, test.want)
		}
		if site != nil && site.Empty && site.Pin != pin {
			t.Errorf("%s: the pin is %v, want the one that it had", name, site.Pin)
		}
	}
}
