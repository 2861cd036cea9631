# Hands these same files to ../kubernetes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: nats-config
    files: [single.conf, cluster.conf]
