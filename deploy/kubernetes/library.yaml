# What the services and the rebuild share. Passwords, P2V_TOKEN and a Redis URL that holds a
# password go in a Secret named p2v, whose keys are variables too.
apiVersion: v1
kind: ConfigMap
metadata:
  name: p2v
data:
  P2V_KAFKA: kafka:9092
  P2V_REDIS: redis://redis:6379
  P2V_NAMESPACE: p2v
  P2V_STATE: /var/lib/p2v/library
  P2V_LOG_FORMAT: json
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: p2v-state
spec:
  accessModes: [ReadWriteMany]  # with flock and hard links, as NFS 4 and CephFS have
  resources:
    requests:
      storage: 100Gi
