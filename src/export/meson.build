export_dep = declare_dependency(
  dependencies: analysis_dep,
  link_with: static_library('export',
    'event_line.c', 'text_contrast.c',
    'folded.c', 'formats.c', 'json.c', 'screen.c', 'text_story.c', 'text_table.c',
    dependencies: analysis_dep))
