test('collect/counters',
  executable('test_counter_events', 'counters.c', dependencies: [unit_dep, collect_dep]))
