folders = [
  '-DRECORDED="@0@/recorded/"'.format(meson.current_source_dir()),
  '-DANSWERS="@0@/answers/"'.format(meson.current_source_dir()),
  '-DSAMPLE="@0@/scenarios/data/"'.format(meson.project_source_root()),
]
foreach name : ['answers', 'catalog', 'formats', 'paths', 'shell']
  test(name, executable('test_' + name, 'test_' + name + '.c', c_args: folders,
    dependencies: [cmocka, data]), suite: 'data')
endforeach
