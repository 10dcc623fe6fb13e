apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
data:
  application.yml: |
    spring:
      datasource:
        url: jdbc:postgresql://db/shop
        hikari:
          maximum-pool-size: {{ .Values.poolSize }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-web
spec:
  template:
    spec:
      containers:
        - name: web
          image: shop
          volumeMounts:
            - { name: settings, mountPath: /config }
      volumes:
        - name: settings
          configMap:
            name: {{ .Release.Name }}-settings
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-cache
spec:
  replicas: 50
  template:
    spec:
      containers:
        - { name: cache, image: "redis:7" }
