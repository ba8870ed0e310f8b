// Every node whose vector stands for a text, with that text. Of a goal, only the words in `about` are kept.
@members()
WITH n WHERE n.embedding IS NOT NULL
RETURN elementId(n) AS id, coalesce(n.summary, n.text, n.about, '') AS text
