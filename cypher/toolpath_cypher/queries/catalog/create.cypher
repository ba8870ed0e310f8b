// Revisions start at the clock, so a catalog that is dropped and made again never repeats one.
MERGE (catalog:Catalog {toolpath_key: $catalog})
ON CREATE SET catalog += $settings, catalog.name = $name, catalog.format = $format, catalog.tools = 0,
              catalog.lessons = 0,
              catalog.revision = timestamp() * 1000, catalog.settled = timestamp() * 1000
