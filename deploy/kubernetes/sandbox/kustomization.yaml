# What bubblewrap needs in a pod, for the roles that run code. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: lilith
      spec:
        template:
          spec:
            hostUsers: false
            containers:
              - name: node
                securityContext:
                  procMount: Unmasked
                  seccompProfile: { type: Unconfined }
                  appArmorProfile: { type: Unconfined }
