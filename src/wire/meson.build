wire_dep = declare_dependency(
  include_directories: source_root,
  link_with: static_library('wire',
    'client.c', 'client_reader.c', 'schema.c', 'ticks.c',
    include_directories: source_root))
