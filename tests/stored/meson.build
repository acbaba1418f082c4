first_plugin = shared_module('first_pairs', '0.1.0/pairs.c', name_prefix: '', include_directories: includes)

test('0.1.0', find_program('python3'), args: ['-B', files('test_stored.py'), shardsim, first_plugin],
  suite: 'stored', timeout: 300)
