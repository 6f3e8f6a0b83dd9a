foreach name : ['lives', 'schedule', 'stacks', 'wait_kind']
  test('model/' + name, executable('test_' + name, name + '.c', dependencies: scene_dep))
endforeach
