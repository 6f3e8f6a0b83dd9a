cli_sources = files(
  'diff.c', 'progress_line.c', 'sql.c',
  'stat.c', 'stat_events.c',
  'doctor.c', 'export.c', 'flags.c', 'info.c', 'invocation.c', 'main.c', 'out_file.c', 'record.c',
  'replay.c',
  'report.c', 'verify.c', 'why.c')
