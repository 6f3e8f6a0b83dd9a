# Each folder is a library, and NAME_dep brings it with all that it needs.
source_root = include_directories('.')

subdir('base')
subdir('wire')
subdir('machine')
subdir('store')
subdir('symbols')
