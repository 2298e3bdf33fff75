# docker build --target cpu --tag rehabscope:0.2.0 .
# docker build --target cuda --tag rehabscope:0.2.0-cuda .
ARG BASE=python:3.14-slim-trixie

# The tests run this stage's steps, so each is a plain shell command.
FROM ${BASE} AS install
ARG PIP_INDEX_URL
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
COPY . /source
RUN python -m venv /opt/rehabscope
RUN /opt/rehabscope/bin/pip install --constraint /source/constraints.txt /source
RUN /opt/rehabscope/bin/rehabscope prepare /opt/rehabscope/cache

# Both packages own the module onnxruntime. The extras bring CUDA and cuDNN, so a node needs only NVIDIA's driver.
FROM install AS install-cuda
RUN /opt/rehabscope/bin/pip uninstall --yes onnxruntime
RUN /opt/rehabscope/bin/pip install --constraint /source/constraints.txt \
    "onnxruntime-gpu[cuda,cudnn]==$(sed -n 's/^onnxruntime==//p' /source/constraints.txt)"

FROM ${BASE} AS runtime
RUN groupadd --gid 10001 rehabscope \
    && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /tmp --shell /usr/sbin/nologin rehabscope \
    && install --directory --owner 10001 --group 10001 --mode 700 /var/lib/rehabscope
ENV PATH=/opt/rehabscope/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    HOME=/tmp \
    REHABSCOPE_CACHE_DIR=/opt/rehabscope/cache \
    REHABSCOPE_DATA_DIR=/var/lib/rehabscope
# A number, or Kubernetes cannot tell that it is not root.
USER 10001:10001
EXPOSE 50051
ENTRYPOINT ["rehabscope"]
CMD ["serve", "--listen", "0.0.0.0:50051"]

FROM runtime AS cuda
COPY --from=install-cuda /opt/rehabscope /opt/rehabscope
ENV REHABSCOPE_DEVICE=cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility

# The last stage is what a build with no --target gives.
FROM runtime AS cpu
COPY --from=install /opt/rehabscope /opt/rehabscope
