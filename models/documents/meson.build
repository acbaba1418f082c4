document_sources = files(
  'counts.c',
  'documents.c',
  'generated.c',
  'logged.c',
  'shard_key.c',
  'squeeze.c',
)
