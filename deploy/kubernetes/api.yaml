apiVersion: apps/v1
kind: Deployment
metadata:
  name: p2v-api
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: p2v-api}
  template:
    metadata:
      labels: {app.kubernetes.io/name: p2v-api}
      # /metrics needs the token too.
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8000"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # they would add variables that begin with P2V_
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: api
          image: p2v-stream
          args: [serve]
          envFrom:
            - configMapRef: {name: p2v}
            - secretRef: {name: p2v, optional: true}
          env:
            - {name: P2V_PORT, value: "8000"}
            - name: P2V_TOKEN  # for a library that anyone may read, set P2V_PUBLIC instead
              valueFrom: {secretKeyRef: {name: p2v, key: P2V_TOKEN}}
          ports:
            - {name: http, containerPort: 8000}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 2Gi}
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
---
apiVersion: v1
kind: Service
metadata:
  name: p2v-api
spec:
  selector: {app.kubernetes.io/name: p2v-api}
  ports:
    - {name: http, port: 8000, targetPort: http}
