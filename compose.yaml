# Ratecraft with PostgreSQL. Put the password in .env, which Compose reads:
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
#   docker compose up --build

services:
  ratecraft:
    build: .
    restart: unless-stopped
    environment:
      RATECRAFT_DATABASE_URL: postgresql://ratecraft@database/ratecraft
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - data:/data
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: ratecraft
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, ratecraft]
      interval: 5s
      retries: 20

volumes:
  data:
  database:
