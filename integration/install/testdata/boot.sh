#!/bin/sh
# Turns the first process of new namespaces into systemd, on a copy-on-write
# view of this system that has none of its units, and no checkout.
#
#   boot.sh EMPTY-FOLDER CHECKOUT JDK FILE...    the files appear in /srv
set -eu
[ $$ = 1 ]
layers=$1 checkout=$2 jdk=$3
shift 3

mount --make-rprivate /
mount -t tmpfs tmpfs "$layers"
cd "$layers"
mkdir upper work root
# With xino all files have one device number, as in a container, which CRIU needs in a user namespace.
mount -t overlay overlay -o xino=on,lowerdir=/,upperdir=upper,workdir=work root
cd root

empty() { for dir; do mkdir -p ".$dir" && mount -t tmpfs -o mode=755 tmpfs ".$dir"; done; }
units=/usr/lib/systemd/system
empty "$checkout" /dev /run /tmp /srv /var/cache/classfs /etc/systemd $units $units-generators
chmod 1777 tmp
cp -L "$@" srv
chmod -R a+rX srv
mkdir -p ".$jdk" && mount --bind -o ro "$jdk" ".$jdk"
ln -sf "$jdk/bin/java" usr/local/bin/java
cp -a /dev/null /dev/full /dev/zero /dev/random /dev/urandom /dev/fuse /dev/fd /dev/stdin dev
rm -f etc/fstab etc/default/classfs usr/sbin/policy-rc.d
# Otherwise each run of dpkg spends seconds on an index of all man pages.
rm -f var/lib/man-db/auto-update

cp $units/systemd-journald.service $units/systemd-journald.socket .$units
cp $units-generators/systemd-fstab-generator .$units-generators
for target in sysinit basic multi-user shutdown; do
	printf '[Unit]\nDefaultDependencies=no\nWants=systemd-journald.service\nAfter=systemd-journald.service\n' >.$units/$target.target
done
printf '[Journal]\nStorage=volatile\nReadKMsg=no\n' >etc/systemd/journald.conf

# The kernel's settings are the host's.
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup

pivot_root . mnt
umount --lazy /mnt
exec env -i container=test /lib/systemd/systemd --unit=multi-user.target
