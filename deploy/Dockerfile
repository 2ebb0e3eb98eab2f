# The commands, with CPU torch. From the repository's root:
#   docker build -f deploy/Dockerfile -t wcs-retrieval .
ARG PYTHON_IMAGE=python:3.11.11-slim-bookworm
FROM ${PYTHON_IMAGE}

ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
# PyPI's torch brings several gigabytes of CUDA libraries.
ARG TORCH_INDEX_URL=https://download.pytorch.org/whl/cpu
RUN python -m pip install --index-url "${TORCH_INDEX_URL}" "torch>=2.11"

COPY . /src
RUN python -m pip install /src

RUN useradd --create-home --uid 1000 wcs && install -d -o wcs -g wcs /work /cache
USER 1000
ENV HF_HOME=/cache HF_HUB_DISABLE_TELEMETRY=1
WORKDIR /work
CMD ["wcs-ingest", "--help"]
