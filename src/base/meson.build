base_dep = declare_dependency(
  include_directories: source_root,
  link_with: static_library('base',
    'array.c', 'error.c', 'file.c', 'intern.c', 'map.c', 'set.c', 'text.c', 'units.c',
    include_directories: source_root))
