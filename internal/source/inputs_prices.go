package source

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/price"
	"github.com/headroom-dev/headroom/internal/release/install"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func (c Config) pricesInput() *input {
	return &input{name: model.InputPrices, resource: configMap(c.Namespace, install.Prices), sign: never,
		keep: `data`, records: recorded(model.NewPrices, (*model.Cluster).SetPrices).restated(restatePrices)}
}

// restatePrices leaves out the columns that are not read.
func restatePrices(configMap *corev1.ConfigMap, prices *model.Prices) {
	configMap.BinaryData, configMap.Data = nil, map[string]string{model.PricesKey: price.Write(prices.Rows)}
	if prices.Fault != "" {
		configMap.Data = map[string]string{model.PricesFaultKey: prices.Fault}
	}
}

// UsePrices puts a table in the place of the cluster's own.
func (s *Snapshot) UsePrices(rows []v1alpha1.InstancePrice) {
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: install.Namespace, Name: install.Prices}}
	restatePrices(configMap, &model.Prices{Rows: rows})
	s.objects[model.InputPrices] = objectsByName{cache.MetaObjectToName(configMap): configMap}
	delete(s.Unread, model.InputPrices)
}
