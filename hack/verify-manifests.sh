#!/usr/bin/env bash
# Fails if hack/update-manifests.sh would change anything. It works on a copy.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R artifacts/. "$copy"
hack/update-manifests.sh "$copy"
if ! diff -ru artifacts "$copy"; then
  echo "generated manifests are out of date: run hack/update-manifests.sh" >&2
  exit 1
fi
