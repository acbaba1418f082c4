collection_sources = files(
  'catalog.c',
  'collection.c',
  'layout.c',
  'paging.c',
  'popularity.c',
)
