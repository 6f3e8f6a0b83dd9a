symbols_needs = [
  base_dep,
  dependency('libdw'),
  dependency('libelf'),
  dependency('libzstd'),
  dependency('zlib'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
]

symbols_dep = declare_dependency(
  dependencies: symbols_needs,
  link_with: static_library('symbols',
    'binary.c', 'cfi.c', 'cfi_scan.c', 'debug_file.c', 'demangle.c', 'elf_file.c', 'expression.c',
    'image.c', 'imports.c', 'names.c', 'ranges.c', 'rule.c', 'sections.c',
    'source.c', 'symtab.c', 'unwind.c', 'unwind_table.c', 'x86.c',
    'cpython.c', 'go_table.c', 'perf_map.c',
    dependencies: symbols_needs))
