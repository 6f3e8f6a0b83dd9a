machine_dep = declare_dependency(
  include_directories: source_root,
  link_with: static_library('machine', 'hardware.c', include_directories: source_root))
