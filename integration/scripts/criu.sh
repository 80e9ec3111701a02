#!/usr/bin/env bash
# Installs a CRIU that works on current kernels, which Debian 12's and 13's do not.
# It is that of Debian's forky, unpacked with all its libraries into FOLDER and run
# by its own loader, so the system's packages are left alone. The program is BIN/criu.
# The .deb holds this script as /usr/lib/classfs/install-criu.
#
#   criu.sh [FOLDER [BIN]]    by default /usr/local/lib/classfs and /usr/local/bin
set -euo pipefail
umask 022

tree=$(realpath -m "${1:-/usr/local/lib/classfs}")/criu-forky
bin=${2:-/usr/local/bin}
if [[ ! -d $tree ]]; then
	if [[ ! -e /usr/share/keyrings/debian-archive-keyring.gpg ]]; then
		echo "$0: Debian's keys are needed to check the download: apt-get install debian-archive-keyring" >&2
		exit 1
	fi
	"$(dirname "$0")/unpack-debian.sh" forky "$tree.new" criu
	mv "$tree.new" "$tree"
fi

libraries=$tree/usr/lib/$(uname -m)-linux-gnu
loaders=("$libraries"/ld-linux-*)
mkdir -p "$bin"
printf '#!/bin/sh\nexec %s "$@"\n' "${loaders[0]@Q} --library-path ${libraries@Q} ${tree@Q}/usr/sbin/criu" >"$bin/criu.new"
chmod 755 "$bin/criu.new"
mv "$bin/criu.new" "$bin/criu"
"$bin/criu" --version >/dev/null
