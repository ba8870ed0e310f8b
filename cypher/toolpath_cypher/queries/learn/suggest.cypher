// Stores suggestions. Their edges count only in shadow mode until they are promoted.
MATCH (catalog:Catalog {toolpath_key: $catalog})
UNWIND $rows AS row
MERGE (catalog)-[:KEEPS]->(lesson:Lesson {id: row.lesson.id})
SET lesson.successes = row.lesson.successes
WITH catalog, lesson, row WHERE lesson.status IS NULL
SET lesson += row.lesson
WITH catalog, lesson, row, COLLECT {
  UNWIND row.lesson.tools AS name MATCH (tool:ToolSchema {toolpath_key: $catalog + name}) RETURN tool
} AS tools
CALL db.create.setNodeVectorProperty(lesson, 'embedding', row.embedding)
CALL (lesson, tools) {
  WITH * WHERE lesson.kind = 'flow' AND size(tools) = 2
  WITH lesson, tools[0] AS producer, tools[1] AS consumer
  CREATE (producer)-[:MAY_FEED {path: lesson.path, parameter: lesson.parameter, evidence: 'trace', lesson: lesson.id}]->(consumer)
}
WITH * WHERE lesson.kind <> 'flow'
MERGE (catalog)-[:LEARNED]->(lesson)
FOREACH (tool IN CASE lesson.kind WHEN 'target' THEN tools ELSE tools[..-1] END |
  MERGE (lesson)-[:PREFERS {role: CASE lesson.kind WHEN 'target' THEN 'target' ELSE 'producer' END}]->(tool))
