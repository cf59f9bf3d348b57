FROM python:3.11.13-slim-bookworm AS base

FROM base AS build
# openTSNE has no wheel for arm64, so there it is compiled as C++ and needs OpenMP to run.
RUN apt-get update && apt-get install -y --no-install-recommends g++ libc6-dev
WORKDIR /source
COPY . .
# Further packages. A KubeRay job needs ray[default].
ARG ALSO=
RUN python -m venv /opt/p2v \
    && /opt/p2v/bin/pip install --no-cache-dir '.[postgresql,web]' $ALSO \
    && /opt/p2v/bin/pip uninstall --yes pip setuptools

FROM base
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --no-create-home p2v && install -d -o p2v -g p2v /var/lib/p2v
COPY --from=build /opt/p2v /opt/p2v
# At this address, `p2v serve` refuses to start without P2V_TOKEN or P2V_PUBLIC=true.
ENV PATH=/opt/p2v/bin:$PATH P2V_STATE=/var/lib/p2v P2V_METRICS_HOST=0.0.0.0 P2V_HOST=0.0.0.0
USER 10001
ENTRYPOINT ["p2v"]
