FROM python:3.14-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/freshlane UV_COMPILE_BYTECODE=1
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.14-slim
RUN useradd --uid 1000 --create-home freshlane && install -d -o freshlane /data /cache
COPY --from=build /opt/freshlane /opt/freshlane
ENV PATH=/opt/freshlane/bin:$PATH FRESHLANE_DATA_DIR=/data FRESHLANE_CACHE_DIR=/cache
USER freshlane
WORKDIR /home/freshlane
ENV GUNICORN_CMD_ARGS="--bind 0.0.0.0:8000"
CMD ["gunicorn", "freshlane.wsgi", "--threads", "4"]
