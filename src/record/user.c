#include "record/user.h"

#include "base/units.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

static bool id_from_environment(const char *name, uint64_t *id)
{
	const char *text = secure_getenv(name);

	return text && !failed(parse_number(text, 0, UINT32_MAX - 1, id));
}

bool find_calling_user(struct calling_user *user)
{
	uint64_t uid, gid;

	if (geteuid() || !id_from_environment("SUDO_UID", &uid) || !uid)
		return false;
	if (!id_from_environment("SUDO_GID", &gid)) {
		const struct passwd *account = getpwuid((uid_t)uid);

		gid = account ? account->pw_gid : uid;
	}
	*user = (struct calling_user){ (uid_t)uid, (gid_t)gid };
	return true;
}

bool become_user(const struct calling_user *user)
{
	const struct passwd *account = getpwuid(user->uid);

	if (account && (setenv("HOME", account->pw_dir, 1) || setenv("USER", account->pw_name, 1) ||
			setenv("LOGNAME", account->pw_name, 1)))
		return false;
	if (account ? initgroups(account->pw_name, user->gid) : setgroups(0, NULL))
		return false;
	return setresgid(user->gid, user->gid, user->gid) == 0 &&
	       setresuid(user->uid, user->uid, user->uid) == 0;
}

void give_to_calling_user(int fd)
{
	struct calling_user user;

	/* Some file systems have no owners, and the file is of use all the same. */
	if (find_calling_user(&user) && fchown(fd, user.uid, user.gid))
		return;
}
