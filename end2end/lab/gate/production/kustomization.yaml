resources: [../base]
namePrefix: live-
namespace: shop
configMapGenerator:
  - name: settings
    behavior: merge
    literals: [DB_MAX_OPEN_CONNS=12]
patches:
  - target: { kind: HorizontalPodAutoscaler }
    patch: |
      - { op: replace, path: /spec/maxReplicas, value: 6 }
