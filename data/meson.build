reader_libraries = [
  dependency('libbson-1.0', include_type: 'system'),
  cc.find_library('csv', has_headers: 'csv.h'),
  dependency('zlib'),
]

data_sources = files('cursor.c', 'source.c', 'survey.c', 'values.c')
subdir('formats')
subdir('columns')
subdir('growth')
subdir('queries')
subdir('traces')
subdir('logs')
subdir('catalog')
subdir('snapshot')

data = declare_dependency(
  link_with: static_library('data', data_sources,
    dependencies: [models, threads, reader_libraries]),
  dependencies: [models, reader_libraries],
)
