#!/usr/bin/env bash
# hack/in-copy.sh COMMAND... runs a command in a fresh copy of the checkout, which always has the same path.
#
# Go's and the linter's caches hold absolute paths. At one path, every checkout can share them. The linter's
# findings would otherwise name another checkout's files, and so miss the exclusions by path.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
[ "$PWD" != "${HEADROOM_COPY:-}" ] || exec "$@"

dir="${XDG_CACHE_HOME:-$HOME/.cache}/headroom/verify"
mkdir -p "$dir"
exec 9>"$dir/lock"
flock 9

rm -rf "$dir/tree"
mkdir "$dir/tree"
tar -c --exclude=./_output . | tar -x --no-same-owner -C "$dir/tree"
cd "$dir/tree"
HEADROOM_COPY=$PWD GOLANGCI_LINT_CACHE="$dir/lint-cache" "$@" 9>&-
