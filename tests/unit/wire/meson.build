test('wire/client', executable('test_client', 'client.c', dependencies: [unit_dep, base_dep, wire_dep]))
