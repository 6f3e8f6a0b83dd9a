scdoc = find_program('scdoc', required: false)

foreach page : scdoc.found() ? ['wallpath.1', 'libwallpath.3'] : []
  custom_target(page,
    input: page + '.scd', output: page, command: scdoc, feed: true, capture: true,
    install: true, install_dir: get_option('mandir') / 'man' + page.split('.')[-1])
endforeach
