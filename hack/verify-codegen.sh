#!/usr/bin/env bash
# Fails if hack/update-codegen.sh would change anything. It works on a copy.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

hack/in-copy.sh bash -euc '
hack/update-codegen.sh
if ! diff -ru "$1/pkg" pkg; then
  echo "generated code is out of date: run hack/update-codegen.sh" >&2
  exit 1
fi' verify-codegen "$PWD"
