foreach name : ['engine', 'keys', 'scheduler', 'structures', 'summaries']
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [cmocka, models]),
    suite: 'core', timeout: 300)
endforeach

test('model', find_program('test_model.py'), args: shardsim, suite: 'core', timeout: 600)
test('whole clusters', find_program('test_collections.py'), args: shardsim, suite: 'core',
  timeout: 600)
test('cache and headroom', find_program('test_cache.py'), args: shardsim, suite: 'core',
  timeout: 600)
test('settling and findings', find_program('test_outcomes.py'), args: shardsim, suite: 'core',
  timeout: 600)
test('random scenarios', find_program('random_scenarios.py'), args: shardsim,
  suite: 'core', timeout: 900)
test('random clusters', find_program('random_clusters.py'), args: shardsim,
  suite: 'core', timeout: 900)
test('agreement with real MongoDB', find_program('agree.py'),
  args: [shardsim, meson.current_source_dir() / 'recordings',
    meson.current_source_dir() / 'cluster_recordings'], suite: 'core', timeout: 900)
