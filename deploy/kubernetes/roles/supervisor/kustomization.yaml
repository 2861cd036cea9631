apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../node]
nameSuffix: -supervisor
labels:
  - pairs: { app.kubernetes.io/component: supervisor }
    includeSelectors: true
