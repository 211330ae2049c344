# echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" >> .env
# docker compose up --detach --wait
# docker compose exec streamgap streamgap user create --name NAME
#
# Any STREAMGAP_ setting can go in .env too. The port is open to this machine only, for a proxy that
# adds TLS. PUBLISH=8080 opens it to all.
name: streamgap

services:
  streamgap:
    build: .
    env_file:
      - path: .env
        required: false
    environment:
      STREAMGAP_LISTEN: 0.0.0.0:8080
      STREAMGAP_DATABASE_URL: postgres://streamgap@postgres/streamgap?sslmode=disable
      # Outside the URL, the password needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database, and put it in .env}
    ports:
      - ${PUBLISH:-127.0.0.1:8080}:8080
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      test: [CMD, streamgap, health]
      interval: 10s
      timeout: 6s
      start_period: 60s
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    stop_grace_period: 30s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: streamgap
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database, and put it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # While it sets itself up, Postgres answers on its socket but not on TCP.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, streamgap]
      interval: 5s
      start_period: 60s
    shm_size: 256mb
    stop_grace_period: 60s
    restart: unless-stopped

volumes:
  postgres:
