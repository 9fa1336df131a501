# POSTGRES_PASSWORD=... HINLABEL_API_KEY=... docker compose up --build
# With Dask: add HINLABEL_DASK_SCHEDULER=tcp://dask-scheduler:8786 and --profile dask

x-hinlabel: &hinlabel
  build: .
  init: true
  restart: unless-stopped
  environment:
    HINLABEL_DATABASE_URL: postgresql://hinlabel@database/hinlabel
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    HINLABEL_API_KEY: ${HINLABEL_API_KEY:?Set HINLABEL_API_KEY to a long random secret}
    HINLABEL_DASK_SCHEDULER: ${HINLABEL_DASK_SCHEDULER:-}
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

  # Dask runs any code that it is sent, so its ports are never published.
  dask-scheduler:
    <<: *hinlabel
    profiles: [dask]
    entrypoint: ["dask", "scheduler"]
    command: ["--port", "8786", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    environment: {}

  dask-worker:
    <<: *hinlabel
    profiles: [dask]
    entrypoint: ["dask", "worker"]
    command:
      - tcp://dask-scheduler:8786
      - --nthreads=${DASK_WORKER_THREADS:-2}
      - --memory-limit=${DASK_WORKER_MEMORY:-4GiB}
      - --no-dashboard
      - --dashboard-address=127.0.0.1:0
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    depends_on: [dask-scheduler]
    deploy:
      replicas: 4

volumes:
  database:
