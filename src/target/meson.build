libbpf_dep = dependency('libbpf', version: '>=1.1')

target_needs = [base_dep, wire_dep, symbols_dep, libbpf_dep, dependency('threads')]
target_dep = declare_dependency(
  dependencies: target_needs,
  link_with: static_library('target',
    'buffers.c', 'cgroup.c', 'loader.c', 'modules.c', 'namer.c', 'objects.c', 'perf_event.c', 'proc.c',
    'spaces.c', 'spec.c', 'stacks.c', 'support.c', 'target.c', 'threads.c',
    'jit.c', 'jit_file.c', 'python.c', 'python_stack.c',
    bpf_skeleton.process('maps.bpf.c', 'target.bpf.c'),
    dependencies: target_needs))
