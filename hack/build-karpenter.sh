#!/usr/bin/env bash
# Builds Karpenter from hack/karpenter into a cache shared between checkouts, with its
# CustomResourceDefinitions beside it in crds, and prints that directory.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/karpenter"
export CGO_ENABLED=0

version=$(awk '$1 == "sigs.k8s.io/karpenter" { print $2 }' go.mod)
pins=$(cat go.mod go.sum ./*.go | cksum | cut -d' ' -f1)
bin="${XDG_CACHE_HOME:-$HOME/.cache}/headroom/karpenter-$version-$pins"

if [ ! -x "$bin/karpenter" ]; then
  echo "building Karpenter (once)" >&2
  mkdir -p "$bin/crds"
  go build -ldflags "-s -w" -o "$bin/karpenter.$$" .
  module=$(go list -m -f '{{.Dir}}' sigs.k8s.io/karpenter)
  install -m 644 "$module"/kwok/{charts,apis}/crds/*.yaml "$bin/crds"
  mv "$bin/karpenter.$$" "$bin/karpenter"
fi
echo "$bin"
