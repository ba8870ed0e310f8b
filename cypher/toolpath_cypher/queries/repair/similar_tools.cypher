// Tools that an unknown name may have meant, by spelling (shared letter pairs) and by embedding.
CALL () {
  CALL db.index.vector.queryNodes($vectorIndex, 40, $vector) YIELD node RETURN node AS tool
  UNION
  CALL db.index.fulltext.queryNodes($textIndex, $lucene, {limit: 60}) YIELD node RETURN node AS tool
}
WITH tool, toLower(tool.name) AS name WHERE @visible(tool)
WITH tool, @closeness(tool.embedding, $vector) AS meaning,
     2.0 * size([pair IN $pairs WHERE name CONTAINS pair]) / (size($pairs) + size(name)) AS spelling
// The embedding of a misspelt word says little, so spelling weighs more.
ORDER BY 3 * spelling + meaning DESC, tool.name LIMIT 8
RETURN @stored(tool) AS tool, meaning, @revision() AS revision
