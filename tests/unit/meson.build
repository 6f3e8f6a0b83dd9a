# One cmocka program for each file, in the folder named after the code that it tests.
unit_dep = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: dependency('cmocka'))

subdir('base')
subdir('store')
subdir('symbols')
