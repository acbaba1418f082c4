cli = declare_dependency(
  sources: files(
    'advise.c',
    'calibrate.c',
    'compare.c',
    'console.c',
    'league.c',
    'main.c',
    'measure.c',
    'merge.c',
    'new.c',
    'options.c',
    'policies.c',
    'publish.c',
    'run.c',
    'schema.c',
  ) + [example_scenarios],
  dependencies: [study, real, report],
)
