model_dep = declare_dependency(
  dependencies: store_dep,
  link_with: static_library('model',
    'event_log.c', 'spans.c',
    'borrow.c', 'definitions.c', 'lives.c', 'model.c', 'objects.c', 'schedule.c', 'stacks.c', 'wait_kind.c',
    'calls.c',
    'python.c',
    'readings.c', 'perf_stat/fields.c', 'perf_stat/import.c', 'perf_stat/json_row.c', 'perf_stat/row.c',
    'perf_stat/text.c',
    dependencies: store_dep))
