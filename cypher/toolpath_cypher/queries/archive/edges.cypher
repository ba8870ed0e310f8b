// The edges that leave one page of a dump's nodes.
UNWIND $ids AS id
MATCH (n)-[edge]->(other) WHERE elementId(n) = id
RETURN id AS start, elementId(other) AS end, type(edge) AS type, properties(edge) AS properties
