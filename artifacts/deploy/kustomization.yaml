apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../rbac
  - quota.yaml
  - server.yaml
# "make image" builds the image. Push it to your registry, and name it here.
images:
  - name: headroom
    newName: headroom
    newTag: dev
