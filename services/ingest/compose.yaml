services:
  ingest:
    extends: {file: ../../deploy/image/compose.yaml, service: p2v}
    command: [ingest]
    env_file: [settings.env]
