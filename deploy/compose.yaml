# One Qdrant node, and the commands beside it. See docs/guides/server.md.
services:
  qdrant:
    extends: { file: services.yaml, service: qdrant }
    ports: ["127.0.0.1:${QDRANT_PORT:-6333}:6333"]
    volumes: ["qdrant:/qdrant/storage"]

  wcs:
    extends: { file: services.yaml, service: wcs }
    profiles: [commands]
    depends_on:
      qdrant: { condition: service_healthy }
    environment:
      QDRANT_URL: http://qdrant:6333
    volumes: ["work:/work", "cache:/cache"]

volumes:
  qdrant:
  work:
  cache:
