# kubectl create -f rebuild-job.yaml    rebuilds the live library on a Ray cluster of its own.
# It needs KubeRay 1.6 or later, and the image built with --build-arg ALSO='ray[default]'.
# For a first load, stop the trainer and run `p2v train FOLDER --batch --ray auto` here instead.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  generateName: p2v-rebuild-
spec:
  entrypoint: p2v rebuild --ray auto
  backoffLimit: 1  # the next try gets a new cluster, and resumes from the last round
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions: {mode: token}
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}  # the driver runs here, and takes no tasks
      template:
        spec: &pod
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            fsGroup: 10001
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: ray
              image: registry.example.org/p2v-stream:0.2.0-ray
              envFrom:
                - configMapRef: {name: p2v}
              env:
                - {name: HOME, value: /tmp}
                - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
              resources:
                limits: {cpu: "8", memory: 32Gi}  # Ray takes its sizes from these
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: state, mountPath: /var/lib/p2v}
          volumes:
            - name: state
              persistentVolumeClaim: {claimName: p2v-state}
    workerGroupSpecs:
      - groupName: workers
        replicas: 4
        minReplicas: 4
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec: *pod
