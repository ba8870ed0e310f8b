// The other tools on a proposed tool's resource, those on its own path first.
MATCH (proposed:ToolSchema {toolpath_key: $catalog + $name})-[:ACTS_ON]->()<-[:ACTS_ON]-(tool)
WITH tool, size([term IN tool.subject_terms WHERE NOT term IN proposed.subject_terms])
         + size([term IN proposed.subject_terms WHERE NOT term IN tool.subject_terms]) AS distance
RETURN tool.name AS name, distance ORDER BY distance, name LIMIT 40
