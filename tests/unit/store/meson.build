foreach name : ['damage', 'evolution', 'limits', 'round_trip', 'writer']
  test('store/' + name,
    executable('test_' + name, name + '.c', 'fixture.c', dependencies: [unit_dep, store_dep]))
endforeach
