/* A temporary current folder in which a test builds its fixtures. */
#pragma once
#include "symbols/binary.h"
#include "unit.h"

#define WORKSHOP_TEST(test) cmocka_unit_test_setup_teardown(test, workshop_enter, workshop_leave)

int workshop_enter(void **state);
int workshop_leave(void **state);

/* Runs a command, in which $F is the folder of fixtures, and fails the test if it fails. */
PRINTF_LIKE(1) void shell(const char *format, ...);

/* Skips the test unless a program is installed. */
void need_program(const char *name);

struct binary *open_binary(const char *path, int root_fd);
DEFINE_AUTO(binary, binary_free)
