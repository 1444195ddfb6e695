#!/usr/bin/env bash
# Regenerates the manifests that come from code. An argument names another directory than artifacts.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export CGO_ENABLED=0
out=${1:-artifacts}
apiserver=_output/bin/apiserver

go build -ldflags='-s -w' -o _output/bin/ ./cmd/apiserver

# The server's rules for reading come from the table of inputs, and go between two comments in its role.
rules=$($apiserver roles inputs | sed 's/^/  /')
server=$(RULES=$rules awk '/# End of what/ { skip = 0 } !skip; /# Start of what/ { print ENVIRON["RULES"]; skip = 1 }' "$out/rbac/server.yaml")
echo "$server" >"$out/rbac/server.yaml"

# Each controller in the registry gets a role. The chart takes its RBAC from the same files.
rm -rf "$out/chart/files"
mkdir -p "$out/chart/files"
$apiserver roles list >"$out/chart/files/controllers.yaml"
while IFS=: read -r controller _; do
  $apiserver roles --controllers="$controller" | tee "$out/rbac/$controller.yaml" >"$out/chart/files/$controller.yaml"
done <"$out/chart/files/controllers.yaml"
cp "$out"/rbac/{server,users,keda-scaler,static-pod-workers,*-provider}.yaml "$out/chart/files/"

# A chart can read only its own files.
cp -R "$out/monitoring" "$out/chart/files/"
