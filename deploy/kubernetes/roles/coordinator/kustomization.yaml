apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../node]
components: [../../sandbox]
nameSuffix: -coordinator
labels:
  - pairs: { app.kubernetes.io/component: coordinator }
    includeSelectors: true
patches:
  # Without --strict-roles, coordinators stand in for a role that is scaled to zero.
  - target: { kind: Deployment }
    patch: |
      - { op: test, path: /spec/template/spec/containers/0/args/7, value: --strict-roles }
      - { op: remove, path: /spec/template/spec/containers/0/args/7 }
