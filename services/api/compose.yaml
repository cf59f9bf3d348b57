services:
  api:
    extends: {file: ../../deploy/image/compose.yaml, service: p2v}
    command: [serve]
    env_file: [settings.env]
    environment:
      P2V_TOKEN: ${P2V_TOKEN:-}  # from deploy/.env. Without one, the server refuses to start
      P2V_ALLOWED_HOSTS: ${P2V_ALLOWED_HOSTS:-api}  # beside localhost
    volumes: ["state:/var/lib/p2v"]
    ports: ["127.0.0.1:8000:8000"]

volumes:
  state:
