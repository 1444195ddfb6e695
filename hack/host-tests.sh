#!/usr/bin/env bash
# Prints a -run pattern for the tests in test/host-dependent.txt. It fails if one is gone, which "go test" would not mention.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

list=test/host-dependent.txt
names=$(grep -v -e '^#' -e '^$' $list) || {
  echo "$list names no test" >&2
  exit 1
}
status=0
for name in $names; do
  if ! grep -qrF --include='*_test.go' "func $name(t *testing.T)" test; then
    echo "$list names $name, which is not a test under test/: rename or remove it there" >&2
    status=1
  fi
done
echo "^($(paste -sd'|' <<<"$names"))\$"
exit $status
