apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - server.yaml
  - users.yaml
  - scale-intent-controller.yaml
  - node-pool-controller.yaml
