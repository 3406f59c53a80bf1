# The server requires sign-in, and its first start prints a link that creates the administrator.
# It speaks plain HTTP, so publish it on loopback, behind a TLS proxy for a team (docs/access.md):
#   docker build -t ratecraft .
#   docker run --rm -p 127.0.0.1:8000:8000 -v ratecraft-data:/data ratecraft

FROM python:3.15-slim AS build
RUN python -m venv /opt/ratecraft
COPY . /source
RUN /opt/ratecraft/bin/pip install --no-cache-dir -c /source/constraints.txt '/source[postgresql]'
# Numba's cache is tied to each source file's time, which an image layer cuts to whole seconds.
RUN find /opt/ratecraft/lib/python*/site-packages/app -name '*.py' -exec touch -d "@$(date +%s)" {} +

FROM python:3.15-slim
# LightGBM's wheel needs the system's OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --create-home ratecraft \
    && install -d -o ratecraft -g ratecraft /data /var/cache/ratecraft
COPY --from=build /opt/ratecraft /opt/ratecraft
ENV PATH=/opt/ratecraft/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/ratecraft \
    RATECRAFT_DATA_DIR=/data \
    RATECRAFT_HOST=0.0.0.0 \
    RATECRAFT_PORT=8000 \
    RATECRAFT_NO_BROWSER=1
USER 10001
WORKDIR /data
# Compiles the kernels now, not at every start. The cache stays writable because another CPU needs its own.
RUN python -c "import app.glm.coded_glm, app.stats.kernels"
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=10s --start-period=90s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['RATECRAFT_PORT']), timeout=8); c.request('GET', '/api/v1/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["ratecraft"]
CMD ["serve"]
