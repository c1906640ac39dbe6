repo:
  namespace: tropic
  api: v2.0
