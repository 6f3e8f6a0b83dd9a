# One cmocka program for each file, in the folder named after the code that it tests.
unit_dep = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: dependency('cmocka'))

subdir('base')
subdir('wire')
subdir('store')
subdir('symbols')
subdir('collect')

# Tests of the reading side build their recordings with scene.h.
scene_dep = declare_dependency(
  dependencies: [unit_dep, model_dep],
  link_with: static_library('scene', 'scene.c', dependencies: [unit_dep, model_dep]))

subdir('model')
subdir('analysis')
subdir('export')
