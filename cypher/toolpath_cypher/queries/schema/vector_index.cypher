// One index a catalog, since results can only be filtered afterwards. Quantization would cost recall.
CREATE VECTOR INDEX toolpath_CATALOG_ID_vectors IF NOT EXISTS
FOR (n:Tool_CATALOG_ID) ON n.embedding
OPTIONS {indexConfig: {
  `vector.dimensions`: $dimensions,
  `vector.similarity_function`: 'cosine',
  `vector.quantization.enabled`: false,
  `vector.hnsw.m`: 24,
  `vector.hnsw.ef_construction`: 150
}}
