FROM python:3.12-slim
COPY pyproject.toml README.md /source/
COPY engine /source/engine
COPY ingest /source/ingest
COPY cypher /source/cypher
RUN pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --torch-backend cpu /source \
    && useradd --create-home toolpath \
    && install -d -o toolpath /home/toolpath/.cache
USER toolpath
ENTRYPOINT ["toolpath"]
