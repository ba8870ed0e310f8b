// Every node of a catalog, grouped by kind, with the Catalog node first.
MATCH (catalog:Catalog {toolpath_key: $catalog})
RETURN [elementId(catalog)] + COLLECT {
  @members()
  WITH n WHERE n:Source|ToolSchema|Field|Resource|RetiredTool|Trace|Lesson
  RETURN elementId(n) ORDER BY labels(n)
} AS ids
