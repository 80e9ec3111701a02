#!/usr/bin/env bash
# Unpacks packages of another Debian suite, with all their libraries, into a tree
# of their own. The system's apt state and its libc are left alone.
#
#   unpack-debian.sh SUITE TREE PACKAGE...
set -euo pipefail
suite=$1 tree=$2
shift 2

echo "setup: unpacking $* of Debian's $suite into $tree" >&2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{state/lists/partial,cache/archives/partial,none}
touch "$work/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian $suite main" >"$work/sources.list"
apt=(apt-get -qq -o "Dir::State=$work/state" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work/cache"
	-o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/none"
	-o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none)
"${apt[@]}" update
"${apt[@]}" install -y --download-only --no-install-recommends "$@" >/dev/null
umask 022
rm -rf "$tree"
mkdir -p "$tree"
for package in "$work"/cache/archives/*.deb; do
	dpkg -x "$package" "$tree"
done
