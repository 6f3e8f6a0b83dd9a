machine_sources = files('budget.c', 'facts.c', 'gpu.c', 'hardware.c', 'limits.c', 'read.c')
machine_dep = declare_dependency(
  include_directories: source_root,
  link_with: static_library('machine', machine_sources, include_directories: source_root))
