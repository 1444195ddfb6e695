#!/usr/bin/env bash
# Fails if hack/update-codegen.sh would change anything. It works on a copy.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
tar -c --exclude=./.git --exclude=./_output . | tar -x -C "$copy"
"$copy/hack/update-codegen.sh"
if ! diff -ru pkg "$copy/pkg"; then
  echo "generated code is out of date: run hack/update-codegen.sh" >&2
  exit 1
fi
