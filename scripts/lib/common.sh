# shellcheck shell=bash disable=SC2034
# What the scripts share: the Debian 12 packages, root, and the build folder.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath -m "${WALLPATH_BUILD:-$top/build}")

# bpftool is there, and only root has it in PATH.
PATH=$PATH:/usr/sbin:/sbin

# Debian's pytest, flake8 and mypy belong to this one, whichever comes first in PATH.
python=/usr/bin/python3
export PYTHONDONTWRITEBYTECODE=1

build_packages=(gcc libc6-dev meson ninja-build pkgconf clang bpftool scdoc
	libbpf-dev libelf-dev libdw-dev libiberty-dev libzstd-dev zlib1g-dev libsqlite3-dev)
build_packages+=(libpfm4-dev libzydis-dev)
job_packages=(make xz-utils redis-server redis-tools python3)
page_packages=(eslint node-typescript chromium chromium-driver python3-selenium fonts-dejavu-core)
lint_packages=(liblttng-ust-dev git clang-format clang-tidy shellcheck flake8 mypy)
test_packages=(libcmocka-dev python3-pytest g++ gdb binutils util-linux mount strace)
test_packages+=(golang-go nodejs openjdk-17-jdk-headless)
test_packages+=(locales linux-perf)
consumer_packages=(sqlite3 protobuf-compiler golang-go nodejs)
guest_packages=(qemu-system-x86 busybox-static cpio kmod e2fsprogs)
peer_packages=(liblttng-ust-dev lttng-tools linux-perf libbpf-tools strace)

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		sudo "$@"
	fi
}

install_missing() {
	local package missing=()

	if ! command -v dpkg-query >/dev/null; then
		echo "This is not Debian, so install the likes of these yourself: $*" >&2
		return
	fi
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	echo "Installing ${missing[*]}" >&2
	as_root apt-get update -qq >&2
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

# compile FOLDER [MESON OPTION...]
compile() {
	local folder=$1 log
	shift
	if [[ ! -f $folder/build.ninja ]] && ! log=$(meson setup "$folder" "$top" "$@" 2>&1); then
		echo "$log" >&2
		return 1
	fi
	ninja -C "$folder" --quiet >&2
}
