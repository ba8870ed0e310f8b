# NEO4J_PASSWORD=... docker compose up neo4j      Neo4j alone
# ... TOOLPATH_TOKEN=... docker compose up        with the HTTP service
services:
  neo4j:
    image: neo4j:5.26.30-community
    restart: unless-stopped
    environment:
      EXTENSION_SCRIPT: /set-password.sh
      INITIAL_PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to at least 8 characters}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_internal_cypher_expression__engine: INTERPRETED
      NEO4J_internal_dbms_index_vector_standard__merge__factor: "2"
      NEO4J_server_memory_heap_max__size: 2g
      NEO4J_server_memory_pagecache_size: 512m
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j:/data
      - ./docker/set-password.sh:/set-password.sh:ro
    healthcheck:
      test: ["CMD-SHELL", "wget --quiet --spider http://127.0.0.1:7474 || exit 1"]
      interval: 5s
      timeout: 5s
      retries: 30

  toolpath:
    build: .
    # It listens on every address of its container, so it refuses to start without a token.
    command: ["serve", "--host", "0.0.0.0", "--allow-host", "toolpath"]
    restart: on-failure:3
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_PASSWORD: ${NEO4J_PASSWORD}
      TOOLPATH_TOKEN: ${TOOLPATH_TOKEN:-}
      TOOLPATH_CATALOG: ${TOOLPATH_CATALOG:-default}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - models:/home/toolpath/.cache
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
      interval: 10s
      timeout: 5s
      retries: 6

volumes:
  neo4j:
  models:
