foreach name : ['containers', 'errors', 'files', 'text', 'units']
  test('base/' + name, executable('test_' + name, name + '.c', dependencies: [unit_dep, base_dep]))
endforeach
