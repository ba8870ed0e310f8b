// Gives a node its name in words. Neo4j Browser wraps a caption only at spaces, and cuts what does not fit.
SET @1.caption = reduce(words = '', at IN range(0, size(@1.name) - 1) | words + CASE
  WHEN substring(@1.name, at, 1) IN ['_', '-', '.'] THEN ' '
  WHEN substring(@1.name, at, 2) =~ '[a-z][A-Z]' THEN substring(@1.name, at, 1) + ' '
  ELSE toLower(substring(@1.name, at, 1))
END)
