trail_dep = declare_dependency(
  dependencies: [scene_dep, analysis_dep],
  link_with: static_library('trail', 'trail.c', dependencies: [scene_dep, analysis_dep]))

foreach name : ['causes', 'diff', 'gil', 'handoff', 'off_cpu', 'path', 'spans', 'story', 'subject',
                'syscalls', 'tracks']
  test('analysis/' + name, executable('test_' + name, name + '.c', dependencies: trail_dep))
endforeach

test('analysis/counters', executable('test_counters', 'counters.c', dependencies: trail_dep))
