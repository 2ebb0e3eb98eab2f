name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      WCS_TEST_QDRANT_IMAGE: qdrant/qdrant:v1.18.3
      WCS_TEST_REQUIRE_QDRANT: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install CPU torch
        run: |
          python -m venv .venv
          .venv/bin/pip install --index-url https://download.pytorch.org/whl/cpu torch
      - run: docker pull "$WCS_TEST_QDRANT_IMAGE"
      - run: make test

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: docker build -f deploy/Dockerfile -t wcs-retrieval .
      - run: docker run --rm wcs-retrieval
