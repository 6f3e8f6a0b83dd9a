/*
 * How libwallpath calls a recorder, whatever namespaces lie between them: a thread gives itself the
 * name that it has, with prctl(PR_SET_NAME, name, DOORBELL, fd), whose last two arguments the
 * kernel ignores. The recorder hooks renames anyway, so other programs pay nothing for this.
 *
 * BPF programs include this file too.
 */
#pragma once

#define DOORBELL_DRAIN 0x57504452414e3031ULL /* a buffer has reached its mark */
#define DOORBELL_HELLO 0x575048454c4f3031ULL /* `fd` is new memory to read */

/* A recorder answers a hello at once with SIGURG, which is ignored by default. */
enum {
	DOORBELL_ANSWER = 23
};
