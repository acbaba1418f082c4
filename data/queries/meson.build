data_sources += files(
  'filter.c',
  'intervals.c',
  'operators.c',
  'pipeline.c',
  'shape.c',
  'statement.c',
  'update.c',
)
