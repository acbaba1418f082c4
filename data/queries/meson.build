data_sources += files(
  'filter.c',
)
