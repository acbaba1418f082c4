folders = [
  '-DRECORDED="@0@/recorded/"'.format(meson.current_source_dir()),
  '-DSAMPLE="@0@/scenarios/data/"'.format(meson.project_source_root()),
]
test('formats', executable('test_formats', 'test_formats.c', c_args: folders,
  dependencies: [cmocka, data]), suite: 'data')

if cc.get_id() == 'clang'
  executable('fuzz_readers', 'fuzz_readers.c', link_args: '-fsanitize=fuzzer', dependencies: data,
    build_by_default: false)
endif
