probe_files = custom_target('probe_files',
  input: [
    'probes/bytes.json',
    'probes/cache.json',
    'probes/copies.json',
    'probes/documents.json',
    'probes/eviction.json',
    'probes/indexes.json',
    'probes/majority.json',
    'probes/moves.json',
    'probes/paced.json',
    'probes/replicas.json',
    'probes/requests.json',
  ],
  output: 'probe_files.c',
  command: [embed, 'probe_files', '@OUTPUT@', '@INPUT@'],
)

real_sources = files(
  'comparison.c',
  'driver/cpu_group.c',
  'driver/interrupt.c',
  'driver/sandbox.c',
  'driver/version.c',
  'driver/watchdog.c',
  'experiments.c',
  'fit.c',
  'measurable.c',
  'measure.c',
  'probe.c',
)

libmongoc = dependency('libmongoc-1.0', required: false, include_type: 'system')
has_driver = libmongoc.found()
real_dependencies = [study, gsl]
if has_driver
  # Not linked: see driver/library.h.
  real_dependencies += [libmongoc.partial_dependency(compile_args: true, includes: true), reader_libraries]
  real_sources += files(
    'driver/census.c',
    'driver/clients.c',
    'driver/collection.c',
    'driver/commands.c',
    'driver/encode.c',
    'driver/forget.c',
    'driver/history.c',
    'driver/library.c',
    'driver/local.c',
    'driver/mongo.c',
    'driver/outside/balancer.c',
    'driver/outside/index.c',
    'driver/outside/keys.c',
    'driver/outside/link.c',
    'driver/outside/mirror.c',
    'driver/outside/mover.c',
    'driver/outside/profile.c',
    'driver/outside/signals.c',
    'driver/patience.c',
    'driver/placement.c',
    'driver/remote.c',
    'driver/requests.c',
    'driver/run_local.c',
    'driver/run_remote.c',
    'driver/scratch.c',
    'driver/session.c',
    'driver/set_up.c',
    'driver/settling.c',
    'driver/target.c',
    'driver/top.c',
    'driver/watch.c',
    'snapshot/hosts.c',
    'snapshot/live.c',
    'snapshot/reader.c',
    'snapshot/samples.c',
    'snapshot/sizes.c',
  )
else
  real_sources += files('driver/unavailable.c')
endif

real = declare_dependency(
  link_with: static_library('real', real_sources, probe_files, dependencies: real_dependencies),
  dependencies: real_dependencies,
)
