what_if_sources = files('answers.c', 'changes.c', 'sizing.c', 'traffic.c', 'what_if.c')
