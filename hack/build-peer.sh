#!/usr/bin/env bash
# hack/build-peer.sh karpenter|clusterapi builds that module under hack into a cache shared between
# checkouts, with its CustomResourceDefinitions beside it in crds, and prints that directory.
set -euo pipefail
export CGO_ENABLED=0

peer=${1:-}
case $peer in
karpenter) module=sigs.k8s.io/karpenter crds='kwok/charts/crds/*.yaml kwok/apis/crds/*.yaml' ;;
clusterapi) module=sigs.k8s.io/cluster-api crds='core/config/crd/bases/cluster.x-k8s.io_*.yaml' ;;
*)
  echo "usage: $0 karpenter|clusterapi" >&2
  exit 1
  ;;
esac
cd "$(dirname "${BASH_SOURCE[0]}")/$peer"

version=$(awk -v module=$module '$1 == module { print $2 }' go.mod)
pins=$(cat go.mod go.sum ./*.go | cksum | cut -d' ' -f1)
bin="${XDG_CACHE_HOME:-$HOME/.cache}/headroom/$peer-$version-$pins"

if [ ! -x "$bin/$peer" ]; then
  echo "building $module (once)" >&2
  mkdir -p "$bin/crds"
  go build -ldflags "-s -w" -o "$bin/$peer.$$" .
  cd "$(go list -m -f '{{.Dir}}' $module)"
  # shellcheck disable=SC2086 # They are patterns.
  install -m 644 $crds "$bin/crds"
  mv "$bin/$peer.$$" "$bin/$peer"
fi
echo "$bin"
