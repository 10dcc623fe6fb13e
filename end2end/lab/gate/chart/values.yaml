maxReplicas: 6
poolSize: 10
