// One batch of a dump's edges.
UNWIND $rows AS row
MATCH (from) WHERE elementId(from) = row.start
MATCH (to) WHERE elementId(to) = row.end
CREATE (from)-[edge:$(row.type)]->(to)
SET edge = row.properties
