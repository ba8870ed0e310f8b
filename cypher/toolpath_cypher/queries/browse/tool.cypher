// A tool, its fields, and a few producers of each input.
MATCH (tool:ToolSchema {toolpath_key: $catalog + $name})
RETURN [p = (tool)-[:PRODUCES|ACTS_ON|FEEDS|CONSULTS|REQUIRES]-() | p][..20] AS own,
       [p = (tool)-[:CONSUMES]->(field) | [p] + [q = (field)<-[:PRODUCES]-() | q][..5]] AS inputs
