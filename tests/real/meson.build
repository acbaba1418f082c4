# The live_* tests need MongoDB, so scripts/test-measure runs them.
foreach name : ['accuracy', 'calibrate', 'measure', 'options', 'outgrown']
  test('real-' + name, find_program('python3'), suite: 'real', timeout: 600,
    args: ['-B', files(name + '_test.py')], depends: shardsim,
    env: {
      'SHARDSIM': shardsim.full_path(),
      'HAS_DRIVER': has_driver.to_string(),
      'PYTHONPATH': meson.project_source_root() / 'tests/study',
    })
endforeach

test('real-cpu-group', executable('cpu_group_test', 'cpu_group_test.c', dependencies: [cmocka, real]),
  suite: 'real')

if has_driver
  test('real-encode', executable('encode_test', 'encode_test.c', dependencies: [cmocka, real]),
    suite: 'real')
endif
