# In the order in which they run: a script comes after those that it imports.
page_scripts = files(
  'page/dom.js', 'page/units.js', 'page/data.js', 'page/stack.js',
  'page/histogram.js', 'page/table.js', 'page/flame.js', 'page/lanes.js', 'page/paint.js',
  'page/timeline.js', 'page/answer.js', 'page/report.js', 'page/comparison.js', 'page/main.js')
page_styles = files('page/colours.css', 'page/layout.css', 'page/tables.css', 'page/graphs.css')

embed = find_program('embed')
html_sources = [
  files('diff.c', 'flame.c', 'lanes.c', 'layer.c', 'page.c', 'report.c', 'table.c', 'timeline.c'),
  custom_target(input: page_scripts, output: 'page_script.c',
    command: [embed, 'page_script', '@OUTPUT@', '@INPUT@']),
  custom_target(input: page_styles, output: 'page_style.c',
    command: [embed, 'page_style', '@OUTPUT@', '@INPUT@']),
]
