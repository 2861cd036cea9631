apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../node]
nameSuffix: -compactor
labels:
  - pairs: { app.kubernetes.io/component: compactor }
    includeSelectors: true
