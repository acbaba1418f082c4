test('changing keys and moving collections', find_program('test_resharding.py'), args: shardsim,
  suite: 'clusters', timeout: 600)
