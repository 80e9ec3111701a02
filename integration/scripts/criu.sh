#!/usr/bin/env bash
# Makes build/criu/criu, a CRIU that works on current kernels, which Debian 12's
# and 13's do not. It is that of Debian's forky, unpacked with all its libraries
# beside the JDKs and run by its own loader, so the system's libc is left alone.
#
#   criu.sh DOWNLOADS
set -euo pipefail
cd "$(dirname "$0")/../.."

tree=$1/criu-forky
keyring=/usr/share/keyrings/debian-archive-keyring.gpg

unpack() {
	echo "setup: unpacking Debian's CRIU into $tree" >&2
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	mkdir -p "$work"/{state/lists/partial,cache/archives/partial,none}
	touch "$work/status"
	echo "deb [signed-by=$keyring] http://deb.debian.org/debian forky main" >"$work/sources.list"
	local apt=(apt-get -qq -o "Dir::State=$work/state" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work/cache"
		-o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/none"
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none)
	"${apt[@]}" update
	"${apt[@]}" install -y --download-only --no-install-recommends criu
	umask 022
	rm -rf "$tree.new"
	mkdir -p "$tree.new"
	for package in "$work"/cache/archives/*.deb; do
		dpkg -x "$package" "$tree.new"
	done
	mv "$tree.new" "$tree"
}

[[ -d $tree ]] || unpack

libraries=$tree/usr/lib/$(uname -m)-linux-gnu
loaders=("$libraries"/ld-linux-*)
mkdir -p build/criu
printf '#!/bin/sh\nexec %s "$@"\n' "${loaders[0]@Q} --library-path ${libraries@Q} ${tree@Q}/usr/sbin/criu" >build/criu/criu.new
chmod 755 build/criu/criu.new
mv build/criu/criu.new build/criu/criu
build/criu/criu --version >/dev/null
