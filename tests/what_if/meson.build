# live_plan.py needs MongoDB and mongosh, and is run by hand.
test('what-if', find_program('python3'), suite: 'what_if', timeout: 600,
  args: ['-B', files('test_what_if.py')], depends: shardsim, env: {
    'SHARDSIM': shardsim.full_path(),
    'PYTHONPATH': ':'.join(meson.project_source_root() / 'tests/study', meson.project_source_root() / 'tests/snapshot'),
  })
