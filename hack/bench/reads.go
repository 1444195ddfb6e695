package main

import (
	"context"
	"errors"
)

func (b *bench) reads(ctx context.Context) error {
	get := func(resource string) timing {
		return timed(func() error { _, err := b.Kubectl(ctx, "", "get", resource); return err })
	}
	list := func(path string) timing {
		return timed(func() error {
			return b.Kube.Discovery().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").Do(ctx).Error()
		})
	}
	return errors.Join(compare("kubectl get nodepools", "custom resources", 41, get("nodepools"), get("fews")),
		compare("Listing all allocations", "custom resources", 15, list("/apis/headroom.dev/v1alpha1/ipamallocations"), list("/apis/example.com/v1/lots")))
}
