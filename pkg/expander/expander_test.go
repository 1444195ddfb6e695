package expander_test

import (
	"strings"
	"testing"

	"github.com/headroom-dev/headroom/pkg/expander"
)

func TestChoose(t *testing.T) {
	expander.Register("longest-name", expander.Lowest(func(o expander.Option) float64 { return -float64(len(o.Pool)) }))
	options := []expander.Option{
		{Pool: "tight", Nodes: 4, Pods: 8, Waste: 0.1, Price: new(3.0)},
		{Pool: "large", Nodes: 1, Pods: 10, Waste: 0.9, Priority: 5},
		{Pool: "cheapest", Nodes: 5, Pods: 10, Waste: 0.5, Priority: 5, Price: new(2.0)},
	}
	for names, want := range map[string]string{
		"least-waste": "tight", "least-nodes": "large", "price": "cheapest", "most-pods": "cheapest", "most-pods, least-nodes": "large",
		"priority,least-waste": "cheapest", "longest-name": "cheapest", "price,price": "twice", "cheap": "known ones are least-nodes",
	} {
		chain, err := expander.NewChain(strings.Split(names, ","))
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && chain.Choose(options).Pool != want {
			t.Errorf("%s chose %s with the error %v, want %s", names, chain.Choose(options).Pool, err, want)
		}
	}
	random, _ := expander.NewChain([]string{"random"})
	if first, second := random.Choose(options).Pool, random.Choose(options).Pool; first != second {
		t.Errorf("the plan flaps between %s and %s", first, second)
	}
}
