# Three NATS servers and a Deployment for each role. scaling.yaml is applied on its own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lilith
resources:
  - ../nats
  - nats.yaml
  - roles/coordinator
  - roles/sub-agent
  - roles/supervisor
  - roles/compactor
  - roles/memory
images:
  # Where you pushed the image of ../Dockerfile.
  - { name: lilith, newName: registry.example/lilith, newTag: 0.1.0 }
