search_sources = files('axis.c', 'line.c', 'outcome.c', 'search.c', 'simplex.c', 'trials.c')
