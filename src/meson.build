# Each folder is a library, and NAME_dep brings it with all that it needs.
source_root = include_directories('.')

subdir('base')
subdir('wire')
subdir('machine')
subdir('store')
subdir('symbols')

# bpf_skeleton.process('NAME.bpf.c') yields NAME.bpf.skel.h, which embeds the compiled object.
if host_machine.cpu_family() != 'x86_64'
  error('wallpath supports only x86-64')
endif
multiarch = run_command(cc.cmd_array(), '-print-multiarch', check: false).stdout().strip()
bpf_skeleton = generator(find_program('target/make-skeleton'),
  output: '@BASENAME@.skel.h',
  depfile: '@BASENAME@.d',
  arguments: [
    '@INPUT@', '@OUTPUT@', '@DEPFILE@',
    find_program('bpftool', dirs: ['/usr/sbin', '/sbin']).full_path(),
    find_program('clang').full_path(),
    '-target', 'bpf', '-mcpu=v3', '-O2', '-g', '-std=gnu11', '-D__TARGET_ARCH_x86',
    '-Wall', '-Wno-unused-function', get_option('werror') ? '-Werror' : '-Wno-error',
    '-I' + meson.current_source_dir(), '-idirafter', '/usr/include' / multiarch])

subdir('target')
subdir('collect')
subdir('record')
subdir('model')
subdir('analysis')
subdir('export')
subdir('cli')
