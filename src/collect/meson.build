collect_dep = declare_dependency(
  dependencies: target_dep,
  link_with: static_library('collect',
    'collectors.c', 'sample/sample.c', 'sched/sched.c',
    'functions/functions.c', 'functions/site.c', 'spans/memory.c', 'spans/spans.c',
    bpf_skeleton.process('functions/functions.bpf.c'),
    bpf_skeleton.process('sample/sample.bpf.c', 'sched/sched.bpf.c'),
    'syscalls/selection.c', 'syscalls/syscalls.c', bpf_skeleton.process('syscalls/syscalls.bpf.c'),
    dependencies: target_dep))
