// One batch of a dump's edges.
UNWIND $rows AS row
MATCH (from) WHERE elementId(from) = row.from
MATCH (to) WHERE elementId(to) = row.to
CREATE (from)-[edge:$(row.edge)]->(to)
SET edge = row.properties
