subdir('league')
subdir('advise')

shipped_profiles = custom_target(input: profile_files, output: 'shipped_profiles.c',
  command: [embed, 'shipped_profiles', '@OUTPUT@', '@INPUT@'])

study_sources = files(
  'estimate.c',
  'hardware_params.c',
  'json/file.c',
)

study = declare_dependency(
  link_with: static_library('study', study_sources, shipped_profiles, league_sources,
    advise_sources, dependencies: [data, jansson, threads]),
  dependencies: [data, jansson, threads],
)
