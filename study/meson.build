subdir('league')
subdir('advise')
subdir('search')
subdir('snapshot')
subdir('what_if')

shipped_profiles = custom_target(input: profile_files, output: 'shipped_profiles.c',
  command: [embed, 'shipped_profiles', '@OUTPUT@', '@INPUT@'])

study_sources = files(
  'assumptions.c',
  'batch.c',
  'describe/reference.c',
  'describe/schema.c',
  'draft.c',
  'estimate.c',
  'expect.c',
  'hardware.c',
  'hardware_params.c',
  'json/extended.c',
  'json/file.c',
  'json/nearest.c',
  'json/path.c',
  'load/balancer.c',
  'load/census.c',
  'load/cluster.c',
  'load/collection.c',
  'load/failures.c',
  'load/fields.c',
  'load/files.c',
  'load/grow.c',
  'load/idle_settings.c',
  'load/indexes.c',
  'load/inputs.c',
  'load/layout.c',
  'load/load.c',
  'load/log_sample.c',
  'load/namespaces.c',
  'load/params.c',
  'load/phases.c',
  'load/quantity.c',
  'load/rekeying.c',
  'load/replay.c',
  'load/source.c',
  'load/statement.c',
  'load/timeline.c',
  'load/trace.c',
  'load/traffic.c',
  'metrics.c',
  'pattern.c',
  'result_json.c',
  'series_json.c',
  'sweep/merge.c',
  'sweep/runner.c',
  'sweep/stamp.c',
  'sweep/store.c',
  'sweep/summary.c',
  'sweep/sweep.c',
  'usage.c',
)

study_dependencies = [data, jansson, libmd, threads]
study = declare_dependency(
  link_with: static_library('study', study_sources, shipped_profiles, league_sources,
    advise_sources, search_sources, snapshot_sources, what_if_sources,
    dependencies: study_dependencies),
  dependencies: study_dependencies,
)
