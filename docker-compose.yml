# POSTGRES_PASSWORD=... HINLABEL_API_KEY=... docker compose up --build

x-hinlabel: &hinlabel
  build: .
  init: true
  restart: unless-stopped
  environment:
    HINLABEL_DATABASE_URL: postgresql://hinlabel@database/hinlabel
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    HINLABEL_API_KEY: ${HINLABEL_API_KEY:?Set HINLABEL_API_KEY to a long random secret}
  depends_on:
    database:
      condition: service_healthy

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: hinlabel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "hinlabel"]
      interval: 2s
      retries: 30

  api:
    <<: *hinlabel
    command: ["serve", "--workers", "0"]
    ports:
      - "127.0.0.1:8000:8000"
    healthcheck:
      test: ["CMD", "python", "-c", "import httpx; httpx.get('http://127.0.0.1:8000/healthz').raise_for_status()"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *hinlabel
    command: ["worker"]
    deploy:
      replicas: 2

volumes:
  database:
