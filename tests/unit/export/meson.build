foreach name : ['formats', 'html', 'layer', 'properties', 'tables']
  test('export/' + name,
    executable('test_' + name, name + '.c', dependencies: [trail_dep, export_dep]))
endforeach
