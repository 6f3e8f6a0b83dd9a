project('wallpath', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DWALLPATH_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wshadow', '-Wformat=2', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla', '-Wundef',
    '-Wwrite-strings', '-Wimplicit-fallthrough', '-Wno-unused-parameter',
    '-Wno-missing-field-initializers', '-Wno-format-truncation', '-Wno-overlength-strings',
    '-fstack-protector-strong'),
  language: 'c')

subdir('src')
subdir('client')
executable('wallpath', cli_sources, dependencies: [record_dep, export_dep], install: true)

subdir('man')
if get_option('tests')
  subdir('tests/unit')
endif
