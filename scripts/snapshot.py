"""python scripts/snapshot.py CATALOG FILE: records a catalog's raw nodes, edges and indexes from the local server.

Run it on a catalog that a released Toolpath wrote. The tests put the graph back without any of Toolpath's own
code, to check that the next release opens it.
"""

import gzip
import json
import sys
from pathlib import Path

import neo4j

from toolpath_cypher.local.server import LocalServer

KEY = "MATCH (catalog:Catalog {name: $name}) RETURN catalog.toolpath_key AS key"
NODES = """
MATCH (n) WHERE n.toolpath_key STARTS WITH $key OR EXISTS { (:Catalog {toolpath_key: $key})-[:KEEPS]->(n) }
RETURN elementId(n) AS id, labels(n) AS labels, properties(n) AS properties
"""
EDGES = """
MATCH (a)-[edge]->(b) WHERE elementId(a) IN $ids
RETURN elementId(a) AS from, elementId(b) AS to, type(edge) AS type, properties(edge) AS properties
"""
INDEXES = """
SHOW INDEXES YIELD name, createStatement WHERE name STARTS WITH 'toolpath_' + $identifier RETURN createStatement
"""


def snapshot(driver, name):
    def rows(query, **parameters):
        return [dict(row) for row in driver.execute_query(query, parameters).records]

    key = rows(KEY, name=name)[0]["key"]
    identifier = key.rstrip("/")
    nodes = rows(NODES, key=key)
    return {
        "name": name,
        "identifier": identifier,
        "indexes": [row["createStatement"] for row in rows(INDEXES, identifier=identifier)],
        "nodes": nodes,
        "edges": rows(EDGES, ids=[node["id"] for node in nodes]),
    }


if __name__ == "__main__":
    server = LocalServer().start()
    with neo4j.GraphDatabase.driver(server.uri, auth=("neo4j", server.password)) as driver:
        text = json.dumps(snapshot(driver, sys.argv[1]), default=lambda data: {"bytes": data.hex()})
    Path(sys.argv[2]).write_bytes(gzip.compress(text.encode(), mtime=0))
