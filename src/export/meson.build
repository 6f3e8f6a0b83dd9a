# SQLite is opened at run time, so only its header is needed.
export_needs = [analysis_dep, dependency('zlib'), dependency('dl'),
  dependency('sqlite3').partial_dependency(compile_args: true)]
subdir('html')
export_dep = declare_dependency(
  dependencies: export_needs,
  link_with: static_library('export',
    html_sources, 'text_diff.c',
    'event_line.c', 'text_contrast.c',
    'folded.c', 'formats.c', 'json.c', 'screen.c', 'text_story.c', 'text_table.c',
    'binaries.c', 'pprof.c', 'protobuf.c', 'request.c',
    'perfetto.c', 'perfetto_schedule.c', 'perfetto_trace.c', 'perfetto_tracks.c',
    'database.c', 'jsonl.c', 'query.c', 'query_text.c', 'relation_writer.c', 'relations.c',
    'relations_of_events.c', 'relations_of_views.c', 'sqlite.c',
    dependencies: export_needs))
