#!/usr/bin/env bash
# Makes build/criu/criu, a CRIU that works on current kernels, which Debian 12's
# and 13's do not. It is that of Debian's forky, unpacked with all its libraries
# beside the JDKs and run by its own loader, so the system's libc is left alone.
#
#   criu.sh DOWNLOADS
set -euo pipefail
cd "$(dirname "$0")/../.."

tree=$1/criu-forky
if [[ ! -d $tree ]]; then
	integration/scripts/unpack-debian.sh forky "$tree.new" criu
	mv "$tree.new" "$tree"
fi

libraries=$tree/usr/lib/$(uname -m)-linux-gnu
loaders=("$libraries"/ld-linux-*)
mkdir -p build/criu
printf '#!/bin/sh\nexec %s "$@"\n' "${loaders[0]@Q} --library-path ${libraries@Q} ${tree@Q}/usr/sbin/criu" >build/criu/criu.new
chmod 755 build/criu/criu.new
mv build/criu/criu.new build/criu/criu
build/criu/criu --version >/dev/null
