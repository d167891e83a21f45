# Belay on one host. See docs/operations.md.
name: belay

x-belay: &belay
  build:
    context: .
    args:
      PACKAGES: ${BELAY_PACKAGES:-}
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgres://belay:${POSTGRES_PASSWORD:-belay}@postgres:5432/belay
    TEMPORAL_ADDRESS: temporal:7233
    TEMPORAL_UI_URL: ${TEMPORAL_UI_URL:-http://localhost:8233}
  volumes:
    - ./deploy/config:/app/deploy/config:ro
  depends_on:
    postgres:
      condition: service_healthy
    temporal-namespace:
      condition: service_completed_successfully

x-temporal-tools: &temporal-tools
  image: temporalio/admin-tools:1.31.0
  entrypoint: /bin/sh
  volumes:
    - ./deploy/temporal:/deploy:ro

services:
  api:
    <<: *belay
    command: api
    ports:
      - 127.0.0.1:7700:7700
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:7700/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
      interval: 10s
      timeout: 5s
      start_period: 60s

  worker:
    <<: *belay
    command: worker
    # A worker lets its effects finish. This covers the default timeouts; belay doctor gives the figure for your tools.
    stop_grace_period: 200s
    deploy:
      replicas: 2

  postgres:
    image: postgres:16
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: belay
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-belay}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which stays closed while the image sets up a new database.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, belay]
      interval: 2s
      retries: 60

  temporal-schema:
    <<: *temporal-tools
    command: /deploy/schema.sh
    environment:
      SQL_PASSWORD: ${POSTGRES_PASSWORD:-belay}
    depends_on:
      postgres:
        condition: service_healthy

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: belay
      POSTGRES_PWD: ${POSTGRES_PASSWORD:-belay}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: config/dynamicconfig/belay.yaml
    volumes:
      - ./deploy/temporal/dynamic.yaml:/etc/temporal/config/dynamicconfig/belay.yaml:ro
    healthcheck:
      test: [CMD, nc, -z, localhost, "7233"]
      interval: 2s
      retries: 60
    depends_on:
      temporal-schema:
        condition: service_completed_successfully

  temporal-namespace:
    <<: *temporal-tools
    command: /deploy/namespace.sh
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: default
    depends_on:
      temporal:
        condition: service_healthy

  # It has no login, and whoever can open it can send decisions. Keep it on loopback.
  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      # The browser calls this, so it is the API's address as seen from outside.
      TEMPORAL_CODEC_ENDPOINT: ${BELAY_URL:-http://localhost:7700}/codec/${BELAY_CODEC_KEY:-}
    ports:
      - 127.0.0.1:8233:8080
    depends_on:
      temporal:
        condition: service_healthy

volumes:
  postgres:
