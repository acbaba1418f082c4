if cc.get_id() == 'clang'
  foreach name : ['readers', 'results', 'scenarios']
    executable(name, name + '.c', 'fuzz.c', dependencies: [real, report],
      link_args: '-fsanitize=fuzzer', build_by_default: false)
  endforeach
endif
