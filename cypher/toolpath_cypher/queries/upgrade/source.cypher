// The corrections of a source of format 1, also those of its retired tools.
MATCH (catalog:Catalog {toolpath_key: $catalog})-[:HAS]->(source:Source {name: $source})
RETURN source.overlay AS overlay, COLLECT {
  MATCH (catalog)-[:HAS|OFFERS|KEEPS*1..2]->(tool:ToolSchema|RetiredTool {source: $source})
  WHERE tool.effect_override IS NOT NULL
  RETURN [tool.name, tool.effect_override]
} AS effects
