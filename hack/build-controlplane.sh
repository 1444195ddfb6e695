#!/usr/bin/env bash
# Builds the control plane from hack/controlplane into a cache shared between
# checkouts, and prints that directory. With K8S_BIN set, only etcd and kwok are needed.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/controlplane"
export CGO_ENABLED=0

version=$(awk '$1 == "k8s.io/kubernetes" { print $2 }' go.mod)
IFS=. read -r major minor _ <<<"${version#v}"
pins=$(cat go.mod go.sum | cksum | cut -d' ' -f1)
bin="${XDG_CACHE_HOME:-$HOME/.cache}/headroom/controlplane-$version-$pins"
mkdir -p "$bin"

# Without these the programs report v0.0.0, and refuse to start.
ldflags="-s -w"
for pkg in k8s.io/component-base/version k8s.io/client-go/pkg/version; do
  ldflags+=" -X $pkg.gitVersion=$version -X $pkg.gitMajor=$major -X $pkg.gitMinor=$minor"
done

set -- etcd kwok
[ -n "${K8S_BIN:-}" ] || set -- etcd kube-apiserver kube-controller-manager kube-scheduler kubectl kwok
step=0
for name in "$@"; do
  step=$((step + 1))
  [ ! -x "$bin/$name" ] || continue
  pkg="k8s.io/kubernetes/cmd/$name"
  [ "$name" != etcd ] || pkg=go.etcd.io/etcd/server/v3
  [ "$name" != kwok ] || pkg=sigs.k8s.io/kwok/cmd/kwok
  echo "[$step/$#] building $name (once; a first run takes 15 to 20 minutes in all, on two cores)" >&2
  go build -v -ldflags "$ldflags" -o "$bin/$name.$$" "$pkg" 2>&1 |
    awk '/[: ]/ { print; fflush(); next } ++n % 200 == 0 { print "      " n " packages compiled"; fflush() }' >&2
  mv "$bin/$name.$$" "$bin/$name"
done
echo "$bin"
