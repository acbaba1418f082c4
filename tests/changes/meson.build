test('changing data', find_program('test_changes.py'), args: shardsim, suite: 'changes',
  timeout: 600)
test('living documents',
  executable('test_living', 'test_living.c', dependencies: [cmocka, models]), suite: 'changes')
test('grow', find_program('test_grow.py'), args: shardsim, suite: 'changes', timeout: 300)
