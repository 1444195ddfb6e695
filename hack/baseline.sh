#!/usr/bin/env bash
# Unpacks the release that Headroom stays compatible with, and prints its directory.
# That is shared between checkouts, so Go compiles the release only once.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

commit=79f92e32924c8250c487ee0d0126f95f191b5515
dir="${XDG_CACHE_HOME:-$HOME/.cache}/headroom/baseline/${commit:0:7}"
if [ ! -d "$dir" ]; then
  if ! git cat-file -e "$commit^{commit}" 2>/dev/null; then
    cat >&2 <<END
Compatibility is checked against commit ${commit:0:7}, which this checkout lacks.
In a shallow clone, run "git fetch --unshallow"; with actions/checkout, set "fetch-depth: 0".
A source archive has no history: use "git clone".
END
    exit 1
  fi
  mkdir -p "$dir.$$"
  trap 'rm -rf "$dir.$$"' EXIT
  git archive "$commit" | tar -x -C "$dir.$$"
  [ -d "$dir" ] || mv "$dir.$$" "$dir"
fi
echo "$dir"
