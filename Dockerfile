FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/tokenprism UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy UV_PYTHON_DOWNLOADS=never
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-install-project
COPY README.md LICENSE ./
COPY app app
COPY templates templates
COPY static static
COPY tokenizers tokenizers
RUN uv sync --locked --no-dev --no-editable

FROM python:3.11-slim
COPY --from=build /opt/tokenprism /opt/tokenprism
RUN useradd --create-home --uid 10001 tokenprism && install -d -o tokenprism /data
USER tokenprism
ENV PATH=/opt/tokenprism/bin:$PATH TOKENPRISM_HOME=/data TOKENPRISM_HOST=0.0.0.0 TOKENPRISM_PORT=8000
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=10s \
  CMD ["python", "-c", "import os, urllib.request as r; r.urlopen(f'http://127.0.0.1:{os.environ[\"TOKENPRISM_PORT\"]}/healthz')"]
ENTRYPOINT ["tokenprism"]
