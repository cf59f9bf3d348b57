# What every container of the image shares.
services:
  p2v:
    build:
      context: ../..
      dockerfile: deploy/image/Dockerfile
    restart: unless-stopped
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: local  # rotates by itself
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - >-
          import os, urllib.request;
          port = os.environ.get('P2V_METRICS_PORT') or os.environ['P2V_PORT'];
          urllib.request.urlopen(f'http://127.0.0.1:{port}/healthz')
      interval: 10s
      timeout: 5s
      start_period: 30s
