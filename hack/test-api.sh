#!/usr/bin/env bash
# hack/test-api.sh SHARDS PATTERN [FLAG...] runs the tests under test/ whose names match, and passes the flags to "go test".
#
# They mostly wait. So those of test/e2e are dealt out to SHARDS processes, each with a control plane of its own,
# and the other packages take turns beside them.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
shards=$1 pattern=$2
shift 2

# tests DIR prints the names that match. "go test -list" would start a control plane.
tests() { sed -n 's/^func \(Test[[:alnum:]_]*\)(t \*testing\.T).*/\1/p' "$1"/*_test.go | grep -E "$pattern"; }
go_test() { go test -vet=off -count=1 -timeout=60m "$@"; }

names=$(tests test/e2e)
# These take both cores for minutes the first time, which the other shards' tests would not wait for.
if [ "$pattern" = . ]; then
  hack/build-peer.sh karpenter >/dev/null
  hack/build-peer.sh clusterapi >/dev/null
fi

logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
jobs=()
for ((shard = 0; shard < shards; shard++)); do
  # Skipping the others' tests leaves -run to the caller, and a test that the list has missed runs in every shard.
  others=$(awk -v shard=$shard -v shards="$shards" 'NR % shards != shard' <<<"$names" | paste -sd'|')
  go_test ./test/e2e -run="$pattern" -skip="^($others)\$" "$@" >"$logs/${#jobs[@]}" 2>&1 &
  jobs+=($!)
done
# shellcheck disable=SC2046 # They are separate arguments.
go_test -p=1 $(go list ./test/... | grep -v /e2e$) -run="$pattern" "$@" >"$logs/${#jobs[@]}" 2>&1 &
jobs+=($!)

status=0
for i in "${!jobs[@]}"; do
  wait "${jobs[i]}" || status=1
  cat "$logs/$i"
done
exit $status
