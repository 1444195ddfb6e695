#!/usr/bin/env bash
# hack/release.sh image VERSION ARCH   builds _output/image.tar
# hack/release.sh dist VERSION         builds _output/dist, for the OS/ARCH pairs in $PLATFORMS
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export CGO_ENABLED=0
version=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p _output

build() { # build OS ARCH COMMAND DIR
  GOOS=$1 GOARCH=$2 go build -o "$4/" -ldflags "-s -w -X github.com/headroom-dev/headroom/internal/release/version.release=$version" "./cmd/$3"
}

image() {
  build linux "$1" apiserver "$work"
  go -C hack/tools run ./image "$work/apiserver" "$1" "$version" "$work/layout"
  tar -C "$work/layout" -cf _output/image.tar oci-layout index.json blobs
  echo "_output/image.tar holds headroom:$version"
}

dist() {
  local out=_output/dist url=${RELEASE_URL:-https://github.com/headroom-dev/headroom/releases/download/$version}
  # krew takes only semantic versions.
  local semver=$version
  [[ $semver == v[0-9]* ]] || semver=v0.0.0-g$version
  rm -rf $out && mkdir $out
  cat >$out/headroom.yaml <<END
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: headroom
spec:
  version: $semver
  homepage: https://github.com/headroom-dev/headroom
  shortDescription: See whether workloads reach their max replicas
  platforms:
END
  for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64}; do
    local os=${platform%/*} arch=${platform#*/}
    local dir=$work/$os-$arch archive=headroom_${version}_${os}_$arch.tar.gz
    build "$os" "$arch" kubectl-headroom "$dir"
    [ "$os" != linux ] || build "$os" "$arch" apiserver "$dir"
    cp LICENSE "$dir"
    (cd "$dir" && tar -czf - -- *) >"$out/$archive"
    cat >>$out/headroom.yaml <<END
    - selector: {matchLabels: {os: $os, arch: $arch}}
      uri: $url/$archive
      sha256: "$(sha256sum <"$out/$archive" | cut -d' ' -f1)"
      bin: kubectl-headroom$(GOOS=$os go env GOEXE)
END
  done
  ls $out
}

"$1" "${@:3}"
