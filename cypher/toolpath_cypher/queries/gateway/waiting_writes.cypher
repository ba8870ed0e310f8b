// The write with this id, whatever became of it, or with no id all that still wait. The database's clock decides.
MATCH (:Catalog {toolpath_key: $catalog})-[:KEEPS]->(write:WaitingWrite)
WITH write, CASE WHEN write.status = 'waiting' AND write.expires <= timestamp() THEN 'expired' ELSE write.status END AS status
WHERE write.id = $id OR ($id IS NULL AND status = 'waiting')
RETURN status, write.expires AS expires, write.card AS card, CASE WHEN $id IS NOT NULL THEN write.work END AS work
ORDER BY expires
