// One index a catalog, since term statistics are index-wide. Ingest has split and stemmed the words.
CREATE FULLTEXT INDEX toolpath_CATALOG_ID_text IF NOT EXISTS
FOR (n:Tool_CATALOG_ID) ON EACH [n.headline_terms, n.body_terms, n.context_terms, n.output_terms]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}}
