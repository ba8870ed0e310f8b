// Moves lessons to a status. A promoted flow has a trace edge, and no other has.
MATCH (catalog:Catalog {toolpath_key: $catalog})
CALL (catalog) {
  MATCH (catalog)-[:KEEPS]->(lesson:Lesson) WHERE lesson.id IN $ids
  SET lesson.status = $status
  WITH lesson
  MATCH (producer:ToolSchema {toolpath_key: $catalog + lesson.tools[0]})-[flow:MAY_FEED {lesson: lesson.id}]->(consumer)
  CALL (producer, lesson) {
    MATCH (producer)-[old:FEEDS {lesson: lesson.id}]->()
    DELETE old
  }
  WITH * WHERE $status = 'promoted'
  CREATE (producer)-[edge:FEEDS]->(consumer)
  SET edge = properties(flow)
}
SET catalog.lessons = COUNT { (catalog)-[:KEEPS]->(:Lesson {status: 'promoted'}) }
