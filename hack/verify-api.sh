#!/usr/bin/env bash
# Fails if a program that compiles against the packages in pkg at the baseline might not compile against them now.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export CGO_ENABLED=0

baseline=$(hack/baseline.sh)
packages=github.com/headroom-dev/headroom/pkg
tool=$(go -C hack/tools tool -n apidiff)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

apidiff() { # It would name each internal package that it passes over.
  "$tool" -m "$@" 2> >(grep -v '^Ignoring internal package' >&2)
}
(cd "$baseline" && apidiff -w "$work/old" "$packages")
apidiff -w "$work/new" "$packages"

# apidiff exits with 0 whatever it finds.
changes=$(apidiff -incompatible "$work/old" "$work/new")
# As in client-go, each new kind adds its getter to two generated interfaces. That breaks no caller, and no type that embeds them.
changes=$(grep -Ev '^- \./pkg/generated/(clientset/versioned/typed|informers/externalversions)/headroom/v1alpha1\.[A-Za-z0-9]+\.[A-Za-z]+: added$' <<<"$changes" || true)
if [ -n "$changes" ]; then
  echo "$changes" >&2
  echo "these changes to pkg break programs written against $(basename "$baseline"): keep the old form, and add the new one beside it" >&2
  exit 1
fi
