foreach name : ['schedule']
  test('model/' + name, executable('test_' + name, name + '.c', dependencies: scene_dep))
endforeach
