#!/usr/bin/env bash
# render.sh KUBECTL PORT points a release's APIService at a port of this machine, in place of a ClusterIP.
# kustomize fails if either patch finds nothing to change.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cat >"$work/release.yaml"
cat >"$work/kustomization.yaml" <<END
resources: [release.yaml]
patches:
  - patch: |
      apiVersion: v1
      kind: Service
      metadata: {name: headroom, namespace: headroom-system}
      spec: {type: ExternalName, externalName: localhost, selector: null, ports: null}
  - patch: |
      apiVersion: apiregistration.k8s.io/v1
      kind: APIService
      metadata: {name: v1alpha1.headroom.dev}
      spec: {service: {port: $2}}
END
"$1" kustomize "$work"
