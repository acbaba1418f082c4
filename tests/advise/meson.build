test('advise', find_program('python3'), args: [files('test_advise.py'), shardsim], suite: 'advise',
  timeout: 300)
foreach name : ['applications', 'key_rules', 'starts_and_statements']
  test(name, find_program('python3'), args: ['-B', files('test_@0@.py'.format(name)), shardsim],
    suite: 'advise', timeout: 300)
endforeach
