// A new index answers only once it is online.
CALL db.awaitIndex($index, 300)
