# Dask's scheduler and workers, for deploy/compose.dask.yaml.
FROM docker.io/library/python:3.12-slim
COPY pyproject.toml hatch_build.py /source/
COPY graphkin /source/graphkin
RUN GRAPHKIN_CLIENT_ONLY=1 pip install --no-cache-dir '/source[all]' \
    && install -d -o 10001 -g 10001 /results
USER 10001:10001
ENV HOME=/tmp
WORKDIR /results
