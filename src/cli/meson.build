cli_sources = files(
  'progress_line.c', 'sql.c',
  'doctor.c', 'export.c', 'flags.c', 'info.c', 'invocation.c', 'main.c', 'out_file.c', 'record.c',
  'replay.c',
  'report.c', 'verify.c', 'why.c')
