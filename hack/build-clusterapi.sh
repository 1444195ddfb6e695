#!/usr/bin/env bash
# Builds Cluster API's controllers from hack/clusterapi into a cache shared between checkouts,
# with their CustomResourceDefinitions beside them in crds, and prints that directory.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/clusterapi"
export CGO_ENABLED=0

version=$(awk '$1 == "sigs.k8s.io/cluster-api" { print $2 }' go.mod)
pins=$(cat go.mod go.sum ./*.go | cksum | cut -d' ' -f1)
bin="${XDG_CACHE_HOME:-$HOME/.cache}/headroom/clusterapi-$version-$pins"

if [ ! -x "$bin/clusterapi" ]; then
  echo "building Cluster API (once)" >&2
  mkdir -p "$bin/crds"
  go build -ldflags "-s -w" -o "$bin/clusterapi.$$" .
  module=$(go list -m -f '{{.Dir}}' sigs.k8s.io/cluster-api)
  install -m 644 "$module"/core/config/crd/bases/cluster.x-k8s.io_*.yaml "$bin/crds"
  mv "$bin/clusterapi.$$" "$bin/clusterapi"
fi
echo "$bin"
