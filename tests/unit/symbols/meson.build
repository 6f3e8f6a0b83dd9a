# The tests compile what is in fixtures/ themselves, each in the way that it is about.
symbols_support_dep = declare_dependency(
  dependencies: [unit_dep, symbols_dep, dependency('threads')],
  link_with: static_library('symbols_support', 'process.c', 'workshop.c',
    c_args: '-DFIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures'),
    dependencies: [unit_dep, symbols_dep]))

foreach name : ['damage', 'demangle', 'languages', 'names', 'recovery', 'stepping', 'unwind']
  test('symbols/' + name, executable('test_' + name, name + '.c', dependencies: symbols_support_dep),
    timeout: 180)
endforeach

# Nothing links this. It puts the fixtures under the same warnings and linter as other code.
static_library('symbols_fixtures', 'fixtures/sample.c', 'fixtures/tour.c')
