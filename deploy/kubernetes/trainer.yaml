apiVersion: apps/v1
kind: Deployment
metadata:
  name: p2v-trainer
spec:
  replicas: 1
  strategy: {type: Recreate}  # a second trainer stands by, and so would never be ready
  selector:
    matchLabels: {app.kubernetes.io/name: p2v-trainer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: p2v-trainer}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9400"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # they would add variables that begin with P2V_
      terminationGracePeriodSeconds: 600  # it writes a checkpoint first
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: trainer
          image: p2v-stream
          args: [trainer]
          envFrom:
            - configMapRef: {name: p2v}
            - secretRef: {name: p2v, optional: true}
          env:
            - {name: P2V_METRICS_PORT, value: "9400"}
            - {name: P2V_THREADS, value: "1"}  # by default it counts the node's cores
          ports:
            - {name: http, containerPort: 9400}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: state, mountPath: /var/lib/p2v}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: state
          persistentVolumeClaim: {claimName: p2v-state}
