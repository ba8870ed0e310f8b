// Which of these names are given. A retired tool keeps its own, and a renamed one those that it had.
UNWIND $names AS name
MATCH (:ToolSchema {toolpath_key: $catalog + name})
RETURN name
UNION
MATCH (:Catalog {toolpath_key: $catalog})-[:KEEPS]->(tool:RetiredTool)
RETURN tool.name AS name
UNION
MATCH (:Catalog {toolpath_key: $catalog})-[former:RENAMED]->()
RETURN former.name AS name
