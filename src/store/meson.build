store_needs = [base_dep, wire_dep, dependency('libzstd'), dependency('zlib')]

store_dep = declare_dependency(
  dependencies: store_needs,
  link_with: static_library('store',
    'decode.c', 'encode.c', 'framing.c', 'index.c', 'reader.c', 'writer.c',
    dependencies: store_needs))
