# What compose.yaml and compose.cluster.yaml share.
services:
  qdrant:
    image: ${QDRANT_IMAGE:-qdrant/qdrant:v1.18.3}
    restart: unless-stopped
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_API_KEY:?set it to a long random secret}
      QDRANT__SERVICE__ENABLE_CORS: "false"
      QDRANT__STORAGE__SNAPSHOTS_PATH: /qdrant/storage/snapshots
      QDRANT__TELEMETRY_DISABLED: "true"
    ulimits:
      nofile: 16384
    healthcheck:
      # The image has no curl.
      test:
        - CMD
        - bash
        - -c
        - >-
          exec 3<>/dev/tcp/127.0.0.1/6333 &&
          printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3 &&
          head -n 1 <&3 | grep -q ' 200 '
      interval: 5s
      timeout: 5s
      retries: 3
      start_period: 5m

  wcs:
    image: ${WCS_IMAGE:-wcs-retrieval:0.1.0}
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args: [PYTHON_IMAGE, TORCH_INDEX_URL]
    environment:
      QDRANT_API_KEY: ${QDRANT_API_KEY:?set it to a long random secret}
    volumes:
      - ${WCS_INPUT:-../examples}:/input:ro
