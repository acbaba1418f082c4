test('advise', find_program('python3'), args: [files('test_advise.py'), shardsim], suite: 'advise',
  timeout: 300)
