#!/usr/bin/env bash
# Regenerates deep copies, OpenAPI definitions and the Go client from pkg/apis.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export CGO_ENABLED=0

module=github.com/headroom-dev/headroom
api=$module/pkg/apis/headroom/v1alpha1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

gen() {
  local tool
  tool=$(go -C hack/tools tool -n "$1-gen")
  "$tool" --go-header-file hack/boilerplate.go.txt "${@:2}"
}
into() { echo "--output-dir pkg/generated/$1 --output-pkg $module/pkg/generated/$1"; }

rm -rf pkg/generated pkg/apis/headroom/v1alpha1/zz_generated.*

gen deepcopy --output-file zz_generated.deepcopy.go "$api"

borrowed=(k8s.io/apimachinery/pkg/{apis/meta/v1,runtime,version,api/resource,util/intstr} k8s.io/api/{core,autoscaling}/v1)
gen openapi $(into openapi) --output-file zz_generated.openapi.go \
  --output-model-name-file zz_generated.model_name.go --report-filename "$work/violations" \
  "${borrowed[@]/#/--readonly-pkg=}" "${borrowed[@]}" "$api"
# The linter would have IPv4 and IPv6 spelled "iPv4" and "iPv6" in JSON.
if grep "$module" "$work/violations" | grep -v 'names_match.*,IPv[46]$'; then
  echo "the API types break the Kubernetes API rules listed above" >&2
  exit 1
fi

go run ./hack/openapi-schema >"$work/schema.json"
gen applyconfiguration $(into applyconfiguration) --openapi-schema "$work/schema.json" "$api"
gen client $(into clientset) --clientset-name versioned --input-base "$module/pkg/apis" --input headroom/v1alpha1 \
  --apply-configuration-package "$module/pkg/generated/applyconfiguration"
gen lister $(into listers) "$api"
gen informer $(into informers) --listers-package "$module/pkg/generated/listers" \
  --versioned-clientset-package "$module/pkg/generated/clientset/versioned" "$api"

go -C hack/tools run ./protogen "$PWD/pkg/provider/externalgrpc/internal/wire/wire.proto"
