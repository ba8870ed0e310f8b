// The lessons about these tools that are in effect, or may yet be.
MATCH (:Catalog {toolpath_key: $catalog})-[:KEEPS]->(lesson:Lesson)
WHERE NOT lesson.status IN ['rejected', 'reverted'] AND any(name IN lesson.tools WHERE name IN $names)
RETURN lesson {.id, .kind, .status, .tools, .path, .parameter, .about, .successes} AS lesson
ORDER BY lesson.id
