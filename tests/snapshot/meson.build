# record.py and live_faults.py need MongoDB, and are run by hand.
snapshot_environment = {
  'SHARDSIM': shardsim.full_path(),
  'PYTHONPATH': ':'.join(meson.project_source_root() / 'tests/study', meson.project_source_root() / 'tests/core'),
}
foreach name : ['diagnosis', 'twin']
  test('snapshot-' + name, find_program('python3'), suite: 'snapshot', timeout: 600,
    args: ['-B', files('test_' + name + '.py')], depends: shardsim, env: snapshot_environment)
endforeach
test('snapshot-recorded', find_program('python3'), suite: 'snapshot', timeout: 600, env: snapshot_environment,
  args: ['-B', files('predict.py'), shardsim, meson.current_source_dir() / 'recorded'])
