reader_libraries = [
  dependency('libbson-1.0', required: false, include_type: 'system'),
  cc.find_library('csv', has_headers: 'csv.h', required: false),
  dependency('zlib', required: false),
]
has_readers = true
foreach library : reader_libraries
  has_readers = has_readers and library.found()
endforeach

data_sources = files('unavailable.c')
if has_readers
  data_sources = files(
    'catalog.c',
    'columns/column.c',
    'columns/column_set.c',
    'cursor.c',
    'formats/bson.c',
    'formats/csv.c',
    'formats/csv_cell.c',
    'formats/csv_rows.c',
    'formats/input.c',
    'formats/json.c',
    'formats/json_amend.c',
    'formats/json_split.c',
    'formats/records.c',
    'growth/grown.c',
    'growth/invent.c',
    'growth/outlook.c',
    'growth/unseen.c',
    'logs/entry.c',
    'logs/filter.c',
    'query_log.c',
    'source.c',
    'survey.c',
    'values.c',
  )
endif

data = declare_dependency(
  link_with: static_library('data', 'formats/dates.c', data_sources,
    dependencies: [models, threads, reader_libraries]),
  dependencies: models,
)
