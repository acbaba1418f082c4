collection_sources = files(
  'catalog.c',
  'collection.c',
  'layout.c',
)
