# libpfm4 is loaded with dlopen, so only its header is needed.
cc.has_header('perfmon/pfmlib_perf_event.h', required: true)

collect_dep = declare_dependency(
  dependencies: target_dep,
  link_with: static_library('collect',
    'collectors.c', 'sample/sample.c', 'sched/sched.c',
    'functions/exits.c',
    'functions/functions.c', 'functions/site.c', 'spans/memory.c', 'spans/spans.c',
    bpf_skeleton.process('functions/functions.bpf.c'),
    'counters/counters.c', 'counters/counting.c', 'counters/events.c', 'counters/generic.c',
    'counters/pfm.c', 'counters/pmu.c', 'counters/probe.c', 'counters/tally.c', 'counters/tracepoints.c',
    bpf_skeleton.process('sample/sample.bpf.c', 'sched/sched.bpf.c'),
    'syscalls/selection.c', 'syscalls/syscalls.c', bpf_skeleton.process('syscalls/syscalls.bpf.c'),
    dependencies: [target_dep, cc.find_library('Zydis', has_headers: 'Zydis/Zydis.h')]))
