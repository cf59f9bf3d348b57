# It needs P2V_TOKEN=… in the file .env beside this one: the token for the web page and the API.
#
# docker compose up                  everything, with its ports on loopback
# docker compose --profile demo up   the same, with a stream of made-up papers
name: p2v

x-server: &server
  restart: unless-stopped
  logging:
    driver: local

x-addresses: &addresses
  P2V_KAFKA: kafka:19092
  P2V_REDIS: redis://redis:6379

services:
  kafka:
    <<: *server
    image: apache/kafka:4.3.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    volumes: ["kafka:/var/lib/kafka/data"]
    ports: ["127.0.0.1:9092:9092"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:19092"]
      interval: 20s
      timeout: 20s
      start_period: 60s

  redis:
    <<: *server
    image: redis:8.8.0
    volumes: ["redis:/data"]
    ports: ["127.0.0.1:6379:6379"]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 60s

  ingest:
    extends: {file: ../services/ingest/compose.yaml, service: ingest}
    environment: *addresses
    depends_on:
      kafka: {condition: service_healthy}

  trainer:
    extends: {file: ../services/trainer/compose.yaml, service: trainer}
    environment: *addresses
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_healthy}

  api:
    extends: {file: ../services/api/compose.yaml, service: api}

  prometheus:
    <<: *server
    image: prom/prometheus:v3.5.0
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    secrets: [p2v_token]
    ports: ["127.0.0.1:9090:9090"]
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:9090/-/ready"]
      interval: 10s
      start_period: 30s

  grafana:
    <<: *server
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"  # as a viewer
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/p2v.json
      GF_AUTH_BASIC_ENABLED: "false"  # with the next, so that no default password lets anyone in
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 60s

  demo:
    extends: {file: image/compose.yaml, service: p2v}
    profiles: [demo]
    entrypoint: [python, /deploy/demo_stream.py]
    environment: *addresses
    volumes:
      - ./demo_stream.py:/deploy/demo_stream.py:ro
      - ../benchmarks/synthetic.py:/benchmarks/synthetic.py:ro
    restart: "no"
    depends_on:
      kafka: {condition: service_healthy}
    healthcheck:
      disable: true

secrets:
  p2v_token: {environment: P2V_TOKEN}

volumes:
  grafana:
  kafka:
  prometheus:
  redis:
  state:
