#!/bin/busybox sh
# shellcheck shell=dash disable=SC2154
# A guest's first process. It makes the machine's own files the root, and starts the agent there.
set -e
export PATH=/bin
/bin/busybox --install -s /bin
# QEMU ends when its guest reboots.
trap 'reboot -f' EXIT

fail() {
	echo "$*"
	exit 1
}

# TAG PATH OPTIONS
mount_share() {
	mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2" ||
		fail "cannot mount the machine's files; the kernel needs VIRTIO_PCI, NET_9P_VIRTIO and 9P_FS"
}

# DEVICE NAME IPV4 IPV6 LINK_LOCAL [SUBNET GATEWAY]...
interface() {
	ip link set "$1" name "$2" || fail "there is no interface; the kernel needs VIRTIO_NET"
	ip link set "$2" qlen 32767 up
	ip address add "$3" dev "$2"
	ip route add 224.0.0.0/4 dev "$2" metric "${1#eth}"
	if [ -d "/proc/sys/net/ipv6/conf/$2" ]; then
		ip address add "$4" dev "$2"
		ip address add "$5" dev "$2"
	fi
	device=$2
	shift 5
	while [ $# -gt 0 ]; do
		# A kernel without IPv6 refuses half of them.
		ip route add "$1" via "$2" dev "$device" || true
		shift 2
	done
}

forward() {
	for setting in /proc/sys/net/ipv[46]/conf/all/forwarding; do
		echo 1 >"$setting"
	done
}

mkdir -p /proc /machine /scratch
mount -t proc proc /proc
# It sets $name, $agent, $share and $modules_root, and defines interfaces().
# shellcheck source=/dev/null
. /settings

for module in /modules/*; do
	[ ! -f "$module" ] || insmod "$module" || fail "cannot load $module"
done

hostname "$name"
# The usual queue drops frames on purpose when the fabric holds the guest back.
echo pfifo >/proc/sys/net/core/default_qdisc || true
# The addresses are known to be unique, and there is no router.
for setting in /proc/sys/net/ipv6/conf/*/accept_dad /proc/sys/net/ipv6/conf/*/accept_ra; do
	[ ! -f "$setting" ] || echo 0 >"$setting"
done
# All rails share one broadcast group, so each must speak only for its own address.
echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore
echo 2 >/proc/sys/net/ipv4/conf/all/arp_announce
ip link set lo up
interfaces

mount_share root /machine ro
# Installed programs seldom change, and start much faster from the guest's own memory.
mount_share usr /machine/usr ro,cache=loose
mount -t proc proc /machine/proc
mount -t sysfs sysfs /machine/sys
mount -t debugfs debugfs /machine/sys/kernel/debug 2>/dev/null || true
mount -t tracefs tracefs /machine/sys/kernel/tracing 2>/dev/null || true
mount -t devtmpfs devtmpfs /machine/dev || fail "cannot mount /dev; the kernel needs DEVTMPFS"
mkdir /machine/dev/pts /machine/dev/shm
mount -t devpts devpts /machine/dev/pts
mount -t tmpfs tmpfs /machine/dev/shm
ln -s /proc/self/fd /machine/dev/fd
ln -s fd/0 /machine/dev/stdin
ln -s fd/1 /machine/dev/stdout
ln -s fd/2 /machine/dev/stderr

# /tmp shows the machine's files, and keeps what the guest writes to itself.
mount -t tmpfs tmpfs /scratch
mkdir -m 1777 /scratch/upper /scratch/work
mount -t overlay -o lowerdir=/machine/tmp,upperdir=/scratch/upper,workdir=/scratch/work \
	overlay /machine/tmp || mount -t tmpfs tmpfs /machine/tmp
if [ -n "$share" ]; then
	mkdir -p "/machine$share"
	mount_share share "/machine$share" rw,cache=mmap
fi
printf '127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n' |
	cat - /names >/scratch/hosts
mount -o bind /scratch/hosts /machine/etc/hosts

# modprobe splits its options by rules of its own, so it is given a link with a plain name.
if [ -n "$modules_root" ]; then
	ln -s "$modules_root" /machine/dev/modules-root
	export MODPROBE_OPTIONS="-d /dev/modules-root"
fi
# shellcheck disable=SC3045
ulimit -l unlimited
# The shell stays, to reap orphans.
# shellcheck disable=SC2016
exec switch_root /machine /bin/sh -c '"$0" guest-agent; exit' "$agent"
