# What every role shares. Each folder of ../roles adds its name and label.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lilith
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: lilith }
  template:
    metadata:
      labels: { app.kubernetes.io/name: lilith }
      annotations:
        prometheus.io/scrape: 'true'
        prometheus.io/port: '9464'
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Running Python may take 30 s to end.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: node
          image: lilith
          args:
            [lilith-node, --role, $(ROLE), --replicas, '3', --http, '0.0.0.0:9464', --strict-roles]
          envFrom:
            - secretRef: { name: lilith-password }
            - secretRef: { name: lilith-model }
          env:
            - name: ROLE
              valueFrom:
                fieldRef: { fieldPath: "metadata.labels['app.kubernetes.io/component']" }
            - name: NATS_URL
              value: nats://nats-0.nats:4222,nats://nats-1.nats:4222,nats://nats-2.nats:4222
            - { name: NATS_CA, value: /etc/lilith-tls/ca.pem }
            - { name: NATS_CERT, value: /etc/lilith-tls/client.pem }
            - { name: NATS_KEY, value: /etc/lilith-tls/client-key.pem }
          ports:
            - { name: http, containerPort: 9464 }
          startupProbe:
            httpGet: { port: http, path: /healthz }
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: { port: http, path: /readyz }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { port: http, path: /healthz }
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: { cpu: 250m, memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tls, mountPath: /etc/lilith-tls }
            - { name: home, mountPath: /var/cache/lilith }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tls, secret: { secretName: lilith-tls } }
        # A node's home is only a cache.
        - { name: home, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
