package deps

import (
	_ "github.com/anishathalye/porcupine"
	_ "github.com/google/go-cmp/cmp"
	_ "go.uber.org/goleak"
	_ "k8s.io/apiserver/pkg/registry/generic/registry"
	_ "k8s.io/apiserver/pkg/server/options"
	_ "k8s.io/cli-runtime/pkg/genericclioptions"
	_ "k8s.io/component-base/cli"
	_ "k8s.io/component-helpers/resource"
	_ "pgregory.net/rapid"
)
