# Needs FRESHLANE_HOST and POSTGRES_PASSWORD, in .env. See docs/hub.md.
name: freshlane

x-hub: &hub
  build: .
  image: freshlane:local
  pull_policy: never
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://freshlane@postgres/freshlane
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    REDIS_URL: redis://redis/0
    FRESHLANE_URL: https://${FRESHLANE_HOST:?Set FRESHLANE_HOST in .env}
    FRESHLANE_LOG_FORMAT: json
    WEB_CONCURRENCY: ${WEB_CONCURRENCY:-2}
  env_file:
    - path: .env
      required: false
  volumes:
    - data:/data
    - cache:/cache
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    command: postgres -c max_connections=200 -c shared_buffers=512MB -c random_page_cost=1.1 -c jit=off
    environment:
      POSTGRES_USER: freshlane
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, freshlane]
      interval: 5s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    command: redis-server --appendonly yes --maxmemory-policy noeviction
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  migrate:
    <<: *hub
    restart: "no"
    command: freshlane migrate
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *hub
    command: gunicorn freshlane.wsgi --threads 4 --timeout 120
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  # One core each: docker compose up -d --scale worker=N
  worker:
    <<: *hub
    command: env FRESHLANE_THREADS=1 celery -A freshlane_workers worker --concurrency 1
    healthcheck:
      test: [CMD-SHELL, "celery -A freshlane_workers inspect ping --timeout 10 -d celery@$$(uname -n)"]
      interval: 60s
      timeout: 30s
      start_period: 60s

  # The fixed name keeps it from being scaled.
  beat:
    <<: *hub
    container_name: freshlane-beat
    command: celery -A freshlane_workers beat
    healthcheck:
      test: [CMD-SHELL, "find $$FRESHLANE_DATA_DIR -maxdepth 1 -name 'beat-schedule*' -mmin -10 | grep -q ."]
      interval: 60s

  proxy:
    image: caddy:2
    restart: unless-stopped
    command: caddy run --config /etc/caddy/Caddyfile
    environment:
      FRESHLANE_HOST: ${FRESHLANE_HOST:?Set FRESHLANE_HOST in .env}
      FRESHLANE_TLS: ${FRESHLANE_TLS:-internal}
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - proxy:/data
    depends_on:
      web: { condition: service_healthy }
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 30s

volumes:
  postgres:
  redis:
  data:
  cache:
  proxy:
