// Moves a write from one status to the next. The first SET takes its lock, so of two at once only one moves it.
MATCH (:Catalog {toolpath_key: $catalog})-[:KEEPS]->(write:WaitingWrite {id: $id})
SET write.touched = timestamp()
WITH write
WHERE write.status = $before AND ($before <> 'waiting' OR write.expires > timestamp())
SET write.status = $status, write.card = $card, write.work = $work
RETURN write.id AS id
