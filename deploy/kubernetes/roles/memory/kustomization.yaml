apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../node]
nameSuffix: -memory
labels:
  - pairs: { app.kubernetes.io/component: memory }
    includeSelectors: true
