# Only clang can link these; scripts/fuzz builds them.
foreach name : ['dumps', 'readers', 'results', 'scenarios']
  executable(name, name + '.c', 'fuzz.c', dependencies: [real, report],
    link_args: '-fsanitize=fuzzer', build_by_default: false)
endforeach
