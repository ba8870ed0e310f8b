// A plan's tools, each with the document that describes it.
UNWIND $names AS name
MATCH (source:Source)-[:OFFERS]->(tool:ToolSchema {toolpath_key: $catalog + name})
RETURN @stored(tool) AS tool, source.kind AS kind, source.origin AS origin, @revision() AS revision
