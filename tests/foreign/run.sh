#!/usr/bin/env bash
# Builds ibemu in a Debian 13 of its own, for x86-64 or for arm64, and runs the unit and
# virtual-time tests there. It needs root and debootstrap, and changes nothing outside FOLDER, which
# a later run uses again. MIRROR names a mirror other than debootstrap's.
# usage: run.sh FOLDER amd64|arm64 [ARGUMENTS OF `meson setup`...]
set -euo pipefail

readonly SUITE=trixie

usage() {
	echo "usage, as root: $0 FOLDER amd64|arm64 [ARGUMENTS OF \`meson setup\`...]" >&2
	exit 2
}

# The mounts are in a namespace that ends with the command.
inside() {
	# shellcheck disable=SC2016 # The inner shell expands them.
	unshare --mount bash -ec '
		mount --bind "$1" "$1"
		mount --rbind /dev "$1/dev"
		mount --rbind /proc "$1/proc"
		mount --rbind /sys "$1/sys"
		mount --bind --read-only "$2" "$1/src"
		exec chroot "$1" env --ignore-environment PATH=/usr/sbin:/usr/bin \
			DEBIAN_FRONTEND=noninteractive "${@:3}"
	' inside "$root" "$source" "$@"
}

apt_get() {
	inside apt-get --quiet --yes --no-install-recommends \
		--option DPkg::Options::=--force-unsafe-io "$@"
}

(($# >= 2 && EUID == 0)) || usage
source=$(realpath "$(dirname "$0")/../..")
root=$(realpath --canonicalize-missing "$1")
architecture=$2
build=/build-$architecture
setup=(-Dtests=enabled "${@:3}")
case $architecture in
amd64) tools=() ;;
arm64)
	tools=(crossbuild-essential-arm64 qemu-user)
	setup+=(--cross-file /src/tests/foreign/arm64.ini)
	;;
*) usage ;;
esac

[[ -e $root ]] || debootstrap --variant=minbase "$SUITE" "$root" ${MIRROR:+"$MIRROR"}
if [[ $root -ef / ]] || ! grep -qsx "VERSION_CODENAME=$SUITE" "$root/etc/os-release"; then
	echo "$0: $root is not from an earlier run; name a folder that does not exist" >&2
	exit 2
fi
mkdir -p "$root/src"

# Each time, since one architecture's libisal-dev pushes the other's out.
inside dpkg --add-architecture "$architecture"
apt_get update
apt_get build-dep --host-architecture "$architecture" /src
apt_get install "libcmocka-dev:$architecture" "${tools[@]}"

[[ -f $root$build/build.ninja ]] || inside meson setup "$build" /src "${setup[@]}"
inside ninja -C "$build" -k 0
inside meson test -C "$build" --print-errorlogs --timeout-multiplier 10
