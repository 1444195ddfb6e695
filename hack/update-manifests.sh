#!/usr/bin/env bash
# Regenerates the manifests that come from code. An argument names another directory than artifacts.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export CGO_ENABLED=0
out=${1:-artifacts}

go build -ldflags='-s -w' -o _output/bin/ ./cmd/apiserver
for controller in scale-intent-controller node-pool-controller node-ipam-controller pod-binding-controller pool-autoscaler \
  cloud-node-lifecycle-controller; do
  _output/bin/apiserver roles --controllers=$controller >"$out/rbac/$controller.yaml"
done

# The chart takes its RBAC from the same files.
mkdir -p "$out/chart/files"
for file in "$out"/rbac/{server,users,*-controller,*-provider,pool-autoscaler}.yaml; do
  cp "$file" "$out/chart/files/"
done
