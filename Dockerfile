# JupyterLab with the GoNB kernel, XLA's CPU plugin and the notebooks. See docs/install.md.
# go.mod pins GoNB, and through go-xla the CPU plugin.
FROM golang:1.27.3-bookworm AS base

RUN apt-get update \
    && apt-get install -y --no-install-recommends 'python3-venv=3.11.*' \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/jupyter \
    && /opt/jupyter/bin/pip install --no-cache-dir jupyterlab==4.6.4 nbconvert==7.17.2 \
    && useradd --create-home --uid 1000 gauntlet

USER 1000
ENV HOME=/home/gauntlet GOPATH=/home/gauntlet/go GOEXPERIMENT=simd
ENV PATH=/home/gauntlet/src/bin:/opt/jupyter/bin:$PATH
COPY --chown=1000:1000 . /home/gauntlet/src
RUN make -C /home/gauntlet/src build && mkdir /home/gauntlet/work

WORKDIR /home/gauntlet/work
RUN gauntlet doctor --install

# The lab prints its address with a fresh token, which nothing turns off.
EXPOSE 8888
CMD ["gauntlet", "lab", "--ip", "0.0.0.0", "--no-browser"]

FROM base AS cuda
RUN go -C /home/gauntlet/src run ./internal/cudaplugin 0.12.0.1
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility

# The last stage is the default.
FROM base AS cpu
