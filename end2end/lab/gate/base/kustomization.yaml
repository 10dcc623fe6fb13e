resources: [web.yaml]
configMapGenerator:
  - name: settings
    literals: [DB_MAX_OPEN_CONNS=2]
