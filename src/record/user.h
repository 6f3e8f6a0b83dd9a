/* The user who called sudo: commands run as them, and they own the files that wallpath writes. */
#pragma once
#include <stdbool.h>
#include <sys/types.h>

struct calling_user {
	uid_t uid;
	gid_t gid;
};

/* False unless this process is root by way of sudo. */
bool find_calling_user(struct calling_user *user);

/* Takes the user's ids, groups and home for good. False with errno set. */
bool become_user(const struct calling_user *user);

/* Hands a file that this process has just created to the calling user, if there is one. */
void give_to_calling_user(int fd);
