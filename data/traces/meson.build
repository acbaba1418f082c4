data_sources += files('rows.c', 'trace.c')
