sim = declare_dependency(
  link_with: static_library('sim',
    'agenda.c', 'histogram.c', 'jitter.c', 'scheduler.c', 'sim.c', 'station.c',
    'timers.c', 'zipf.c',
    dependencies: [base, gsl]),
  dependencies: [base, gsl],
)
