// The tools that lessons favour for a goal. The boost starts at a likeness of 0.65 and is full at 0.85.
MATCH (:Catalog {toolpath_key: $catalog})-[:LEARNED]->(lesson)
WHERE lesson.status = 'promoted' OR lesson.id IN $shadow
WITH lesson, (2 * vector.similarity.cosine(lesson.embedding, $vector) - 1 - $baseline) / (1 - $baseline) AS likeness
WHERE likeness > 0.65
MATCH (lesson)-[:PREFERS {role: $role}]->(tool:ToolSchema)
RETURN tool.name AS name, max(CASE WHEN likeness > 0.85 THEN 0.6 ELSE 3 * (likeness - 0.65) END) AS boost
