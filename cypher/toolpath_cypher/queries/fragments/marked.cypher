// Labels a tool with its effect, since Neo4j Browser colours by label alone. No query reads these labels.
REMOVE @1:Reads:Writes:MayWrite
FOREACH (_ IN CASE @1.effect WHEN 'read' THEN [1] END | SET @1:Reads)
FOREACH (_ IN CASE @1.effect WHEN 'write' THEN [1] END | SET @1:Writes)
FOREACH (_ IN CASE @1.effect WHEN 'unknown' THEN [1] END | SET @1:MayWrite)
