# Push the image to your registry, put its name and your host below, and kubectl apply -f this file.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pooltune
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: { app.kubernetes.io/name: pooltune }
  template:
    metadata:
      labels: { app.kubernetes.io/name: pooltune }
    spec:
      automountServiceAccountToken: false
      # The drain delay below, and at most 9 s of drain.
      terminationGracePeriodSeconds: 20
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: pooltune
          image: registry.example.com/pooltune:0.2.0
          env:
            - { name: POOLTUNE_PUBLIC_URL, value: "https://tools.example.com/pooltune/" }
            # The ingress learns that a pod is stopping a little after the pod does.
            - { name: POOLTUNE_DRAIN_DELAY, value: 5s }
            # Without a CPU limit, the default would be one for each core of the node.
            - { name: POOLTUNE_WORKERS, value: "2" }
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata:
  name: pooltune
spec:
  selector: { app.kubernetes.io/name: pooltune }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: pooltune
spec:
  rules:
    - host: tools.example.com
      http:
        paths:
          - path: /pooltune
            pathType: Prefix
            backend:
              service: { name: pooltune, port: { name: http } }
