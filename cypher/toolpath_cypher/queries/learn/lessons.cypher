// A catalog's lessons.
MATCH (:Catalog {toolpath_key: $catalog})-[:KEEPS]->(lesson:Lesson)
RETURN lesson {.id, .kind, .status, .tools, .path, .parameter, .about, .successes} AS lesson
ORDER BY lesson.successes DESC, lesson.id
