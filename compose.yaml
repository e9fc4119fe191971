# Put POSTGRES_PASSWORD, and any setting from docs/deployment.md, in a file named .env beside this one.
name: naturali

x-naturali: &naturali
  build: .
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgres://naturali:${POSTGRES_PASSWORD:?Set it in .env, in letters and digits}@postgres/naturali
    NATURALI_BROKER_URL: redis://redis:6379/0
    NATURALI_PUBLIC_URL: ${NATURALI_PUBLIC_URL:-http://localhost:8000}
    NATURALI_LOG_FORMAT: ${NATURALI_LOG_FORMAT:-json}
  volumes:
    - data:/data # shared, so that all three use one secret key
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started
  restart: unless-stopped
  stop_grace_period: 60s

services:
  web:
    <<: *naturali
    command: serve
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 60s

  worker:
    <<: *naturali
    command: worker

  scheduler:
    <<: *naturali
    command: worker --scheduler

  postgres:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: naturali
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, naturali]
      interval: 2s
      retries: 30
    shm_size: 256mb
    restart: unless-stopped

  redis:
    image: redis:7-alpine
    command: [redis-server, --save, ""] # the jobs are in PostgreSQL; Redis only announces them
    restart: unless-stopped

volumes:
  data:
  postgres:
