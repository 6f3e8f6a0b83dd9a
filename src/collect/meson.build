collect_dep = declare_dependency(
  dependencies: target_dep,
  link_with: static_library('collect',
    'collectors.c', 'sample/sample.c', 'sched/sched.c',
    bpf_skeleton.process('sample/sample.bpf.c', 'sched/sched.bpf.c'),
    dependencies: target_dep))
