apiVersion: apps/v1
kind: Deployment
metadata:
  name: p2v-ingest
spec:
  replicas: 2  # up to one for each partition
  selector:
    matchLabels: {app.kubernetes.io/name: p2v-ingest}
  template:
    metadata:
      labels: {app.kubernetes.io/name: p2v-ingest}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9401"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # they would add variables that begin with P2V_
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: ingest
          image: p2v-stream
          args: [ingest]
          envFrom:
            - configMapRef: {name: p2v}
            - secretRef: {name: p2v, optional: true}
          env:
            - {name: P2V_METRICS_PORT, value: "9401"}
          ports:
            - {name: http, containerPort: 9401}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
