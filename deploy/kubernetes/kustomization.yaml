# kubectl apply -k deploy/kubernetes    the three services. Kafka and Redis are your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [library.yaml, ingest.yaml, trainer.yaml, api.yaml]
images:
  - name: p2v-stream
    newName: registry.example.org/p2v-stream  # where you pushed deploy/image/Dockerfile
    newTag: 0.2.0
