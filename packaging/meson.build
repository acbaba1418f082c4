# What `meson install` gives besides the program.
root = meson.project_source_root()
shared_data = get_option('datadir') / 'shardsim'

install_headers(root / 'include/shardsim/balancer.h', subdir: 'shardsim')
import('pkgconfig').generate(
  name: 'shardsim',
  description: 'The header for shardsim balancer plugins',
  version: meson.project_version(),
  install_dir: get_option('datadir') / 'pkgconfig', # a plugin links against nothing
)

# The folders keep their places in the source tree, where the paper's scripts look for them.
foreach folder : ['examples', 'plots', 'profiles', 'scenarios', 'scripts/paper', 'tests/real/capped']
  install_subdir(root / folder, install_dir: shared_data / folder, strip_directory: true,
    exclude_files: 'meson.build', exclude_directories: '__pycache__')
endforeach
configure_file(
  input: 'shardsim-figures.in',
  output: 'shardsim-figures',
  configuration: {
    'DATA': get_option('prefix') / shared_data,
    'BIN': get_option('prefix') / get_option('bindir'),
  },
  install_dir: get_option('bindir'),
  install_mode: 'rwxr-xr-x',
)

manual = get_option('datadir') / 'doc/shardsim'
install_data(root / 'README.md', install_dir: manual)
install_subdir(root / 'docs', install_dir: manual)

install_data('completion.bash', rename: 'shardsim',
  install_dir: get_option('datadir') / 'bash-completion/completions')

custom_target('manual',
  input: 'shardsim.1.in',
  output: 'shardsim.1',
  command: [find_program('write-manual'), shardsim, '@INPUT@', '@OUTPUT@'],
  install: true,
  install_dir: get_option('mandir') / 'man1',
)

# A scenario's "$schema" may name this file, for editors.
custom_target('schema',
  output: 'scenario.schema.json',
  command: [shardsim, 'schema'],
  capture: true,
  install: true,
  install_dir: shared_data,
)
