#!/usr/bin/env bash
# Makes the JDKs that only Debian's sid has run here, as DOWNLOADS/jdk-sid/usr/lib/jvm/*.
# They need sid's libc, so their programs are given the loader and the libraries of that tree.
#
#   sid-jdks.sh DOWNLOADS
set -euo pipefail
tree=$1/jdk-sid
[[ ! -e $tree/ready ]] || exit 0

# A release that is new in JDKS of the Makefile goes here too, unless Debian stable has it.
"$(dirname "$0")/unpack-debian.sh" sid "$tree" openjdk-{26,27,28}-jdk-headless
libraries=$tree/usr/lib/$(uname -m)-linux-gnu
loaders=("$libraries"/ld-linux-*)
for home in "$tree"/usr/lib/jvm/java-[0-9]*-openjdk-*; do
	for program in "$home"/bin/* "$home/lib/jspawnhelper"; do
		patchelf --set-interpreter "${loaders[0]}" --force-rpath --set-rpath "$home/lib:$libraries" "$program"
	done
	for library in "$home"/lib/*.so "$home"/lib/server/*.so; do
		patchelf --set-rpath "$home/lib:$home/lib/server:$libraries" "$library"
	done
	find "$home" -type l -lname '/etc/*' | while read -r link; do
		ln -sfn "$tree$(readlink "$link")" "$link"
	done
done
touch "$tree/ready"
