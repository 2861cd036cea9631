apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../node]
components: [../../sandbox]
nameSuffix: -sub-agent
labels:
  - pairs: { app.kubernetes.io/component: sub-agent }
    includeSelectors: true
