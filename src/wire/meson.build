syscall_tables = []
foreach bits : ['64', '32']
  syscall_tables += custom_target(
    output: 'syscalls_@0@.inc'.format(bits),
    command: [find_program('make-syscall-table'), 'asm/unistd_@0@.h'.format(bits), cc.cmd_array()],
    capture: true)
endforeach

wire_dep = declare_dependency(
  include_directories: source_root,
  link_with: static_library('wire',
    'client.c', 'client_reader.c', 'schema.c', 'syscalls.c', 'ticks.c', syscall_tables,
    include_directories: source_root))
