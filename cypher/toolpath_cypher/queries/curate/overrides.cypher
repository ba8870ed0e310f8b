// The effects that people gave to a source's tools.
MATCH (:Source {toolpath_key: $catalog + $source})-[:OFFERS]->(tool) WHERE tool.effect_override IS NOT NULL
RETURN tool.name AS name, tool.effect_override AS effect
