project('shardsim', 'c',
  version: '0.1.0',
  license: 'GPL-3.0-or-later',
  meson_version: '>=1.0',
  default_options: ['c_std=gnu11', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSHARDSIM_VERSION="@0@"'.format(meson.project_version()),
  '-fvisibility=hidden',
  '-fno-math-errno',
  '-ffp-contract=off', # fused multiplies would make results depend on the processor
  '-Wconversion', '-Wno-sign-conversion', '-Wshadow', '-Wstrict-prototypes',
  '-Wmissing-prototypes', '-Wformat=2', '-Wvla', '-Wundef',
  language: 'c',
)

includes = include_directories('.', 'include')
embed = find_program('scripts/embed')
libm = cc.find_library('m')
gsl = dependency('gsl')
jansson = dependency('jansson')
libmd = dependency('libmd')
threads = dependency('threads')
cmocka = dependency('cmocka', required: false, disabler: true)

# Each folder declares a dependency of its own name, and uses only those listed before it.
subdir('profiles')
subdir('base')
subdir('sim')
subdir('models')
subdir('data')
subdir('study')
subdir('real')
subdir('report')
subdir('scenarios')
subdir('cli')

# Declared here to be build/shardsim. Plugins call back into it.
shardsim = executable('shardsim', dependencies: cli, export_dynamic: true, install: true)

subdir('tests')
subdir('packaging')
