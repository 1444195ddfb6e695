# Headroom with no controller, and no right to write to any Node, Pod or HPA.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../deploy
patches:
  - target: {kind: Deployment}
    patch: '[{"op": "replace", "path": "/spec/template/spec/containers/0/args/3", "value": "--controllers="}]'
  - target: {name: "headroom:.*-controller"}
    patch: '{"$patch": "delete", "apiVersion": "v1", "kind": "Any", "metadata": {"name": "any"}}'
