services:
  trainer:
    extends: {file: ../../deploy/image/compose.yaml, service: p2v}
    command: [trainer]
    env_file: [settings.env]
    volumes: ["state:/var/lib/p2v"]
    stop_grace_period: 10m  # it writes a checkpoint first

volumes:
  state:
