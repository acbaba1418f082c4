foreach name : ['reading', 'recorded']
  test(name, executable('test_' + name, 'test_' + name + '.c', c_args: folders,
    dependencies: [cmocka, data]), suite: 'logs')
endforeach

test('costs', find_program('test_costs.py'), args: shardsim, suite: 'logs', timeout: 300)
test('traces', find_program('test_traces.py'), args: shardsim, suite: 'logs', timeout: 300)
