data_sources += files(
  'column.c',
  'column_set.c',
)
