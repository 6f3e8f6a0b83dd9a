client_include = include_directories('include')

# One relocatable object, with what it needs of wire and machine, whose own names are then hidden:
# a program that links the static library must be free to use them.
client_linked = executable('wallpath-linked.o',
  'alone.c', 'emit.c', 'file.c', 'hardware.c', 'memory.c', 'options.c', 'process.c',
  'recorder.c',
  c_args: ['-fPIC', '-fno-plt', '-fno-semantic-interposition', '-mcx16', '-mprfchw'],
  link_args: ['-r', '-nostdlib'],
  include_directories: client_include,
  dependencies: [wire_dep, machine_dep],
  override_options: ['b_pie=false', 'b_lto=false'])
client_object = custom_target(input: client_linked, output: 'wallpath.o',
  command: [find_program('objcopy'), '--wildcard', '--keep-global-symbol=wallpath_*',
            '@INPUT@', '@OUTPUT@'])

static_library('wallpath', client_object, install: true)

# It is never unloaded, as threads that end later call into it.
client_library = shared_library('wallpath', client_object,
  include_directories: client_include,
  version: meson.project_version(),
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'wallpath.map',
              '-Wl,-z,nodelete'],
  link_depends: 'wallpath.map',
  install: true)

install_headers('include/wallpath.h')
import('pkgconfig').generate(client_library,
  description: 'Spans for wallpath\'s recordings',
  libraries_private: '-pthread')
