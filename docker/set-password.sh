# shellcheck shell=bash disable=SC2154
# The Neo4j image sources this just before it starts the server, with neo4j_admin_cmd set.
# Its own NEO4J_AUTH refuses a password that has a slash in it, as a base64 one often does.
${neo4j_admin_cmd} dbms set-initial-password -- "${INITIAL_PASSWORD}"
