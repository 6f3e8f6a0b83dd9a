analysis_dep = declare_dependency(
  dependencies: model_dep,
  link_with: static_library('analysis',
    'call_tree.c', 'diff.c',
    'ahead.c', 'causes.c', 'cpu_time.c', 'cpu_view.c', 'filter.c', 'handoff.c', 'overview.c', 'path.c',
    'path_view.c', 'result.c', 'story.c', 'subject.c', 'views.c', 'waits_view.c',
    'contrast.c', 'machine_table.c', 'sameness.c', 'span_checks.c', 'span_choice.c', 'span_tracks.c',
    'spans_view.c', 'stated.c', 'wait_cause.c',
    'path_track.c', 'runs.c', 'states.c', 'states_view.c',
    'counter_tables.c', 'counters_view.c',
    'cast.c', 'histogram.c', 'locks.c', 'locks_view.c', 'runqueue_view.c', 'wait_list.c', 'wait_sums.c',
    'syscalls_view.c',
    dependencies: model_dep))
