// Counts what a catalog holds.
MATCH (catalog:Catalog {toolpath_key: $catalog})
SET catalog.tools = reduce(sum = 0, tools IN [(catalog)-[:HAS]->(source) | source.tools] | sum + tools),
    catalog.lessons = COUNT { (catalog)-[:KEEPS]->(:Lesson {status: 'promoted'}) }
