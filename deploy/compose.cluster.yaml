# Three Qdrant nodes that keep two copies of each shard. See docs/guides/server.md.
x-node: &node
  extends: { file: services.yaml, service: qdrant }
  environment:
    QDRANT__CLUSTER__ENABLED: "true"
    QDRANT__SERVICE__ENFORCE_INTERNAL_AUTH: "true"
    QDRANT__STORAGE__COLLECTION__REPLICATION_FACTOR: "2"

services:
  node1:
    <<: *node
    command: ./qdrant --uri http://node1:6335
    ports: ["127.0.0.1:${QDRANT_PORT:-6333}:6333"]
    volumes: ["node1:/qdrant/storage"]

  # These two do not wait for node1 to be healthy: after a crash, it needs them to become so.
  node2:
    <<: *node
    command: ./qdrant --uri http://node2:6335 --bootstrap http://node1:6335
    depends_on: [node1]
    ports: ["127.0.0.1:${QDRANT_PORT_2:-6343}:6333"]
    volumes: ["node2:/qdrant/storage"]

  node3:
    <<: *node
    command: ./qdrant --uri http://node3:6335 --bootstrap http://node1:6335
    depends_on: [node1]
    ports: ["127.0.0.1:${QDRANT_PORT_3:-6353}:6333"]
    volumes: ["node3:/qdrant/storage"]

  wcs:
    extends: { file: services.yaml, service: wcs }
    profiles: [commands]
    environment:
      QDRANT_URL: http://node1:6333,http://node2:6333,http://node3:6333
    volumes: ["work:/work", "cache:/cache"]

volumes:
  node1:
  node2:
  node3:
  work:
  cache:
