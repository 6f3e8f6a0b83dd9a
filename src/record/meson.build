record_needs = [collect_dep, store_dep, machine_dep]
record_dep = declare_dependency(
  dependencies: record_needs,
  link_with: static_library('record',
    'capture.c', 'command.c', 'output.c', 'preamble.c', 'recorder.c', 'supervisor.c', 'user.c',
    dependencies: record_needs))
