apiVersion: v2
name: headroom
description: Node pools, pod ranges and scaling bounds as Kubernetes resources
version: 0.3.0
appVersion: dev
kubeVersion: ">=1.34.0-0"
