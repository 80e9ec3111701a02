#!/usr/bin/env bash
# Installs what is missing of the tools that the tests and the demo use, and
# links JDK homes as build/jdk/FEATURE. build/jdk/default, which Maven and the
# demo use, is the oldest from 17 on: the one that Maven's plugins know best.
#
#   setup.sh           the tools and any one JDK from 17 on
#   setup.sh 17 25     the tools and these JDKs; one that cannot be had is
#                      skipped, unless CI=true
#   setup.sh --peers   also the filesystems that the benchmark compares with
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/../.."

# Other users cannot enter root's home, and some tests start JVMs as one.
if ((EUID == 0)); then
	downloads=/var/cache/classfs-dev
	as_root=()
else
	downloads=${XDG_CACHE_HOME:-$HOME/.cache}/classfs-dev
	as_root=(sudo)
fi

say() { echo "setup: $*" >&2; }
have() { [[ $1 == /* && -e $1 ]] || command -v "$1" >/dev/null; }

apt_updated=false
apt_update() {
	have apt-get || return
	$apt_updated && return
	say "updating apt's package lists"
	"${as_root[@]}" apt-get update -qq && apt_updated=true
}

apt_knows() { apt-get install --simulate "$1" >/dev/null 2>&1; }

# Only lists that lack Java altogether, as on a fresh image, are updated for
# this: asking for a JDK that apt does not have must not need sudo every time.
apt_has() {
	{ apt_knows default-jdk || apt_update; } && apt_knows "$1"
}

apt_install() {
	say "installing with apt: $*"
	apt_update && "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

# feature_of HOME prints a JDK's feature release: 8 for 1.8.0_452, 17 for 17.0.15.
feature_of() {
	[[ -x $1/bin/javac ]] || return 0
	# conda-forge's JDKs 8 and 11 have no release file.
	{ grep -s ^JAVA_VERSION= "$1/release" || "$1/bin/java" -version 2>&1; } |
		sed -nE 's/^(JAVA_VERSION=|.* version )"(1\.)?([0-9]+).*/\3/p'
}

# installed_jdks prints "FEATURE HOME" lines, the preferred homes first.
installed_jdks() {
	local home feature
	# conda-forge's JDK 8 is the whole prefix; later ones lie in lib/jvm.
	for home in ${JAVA_HOME:+"$JAVA_HOME"} /usr/lib/jvm/* "$downloads"/jdk-*/lib/jvm "$downloads"/jdk-8 "$downloads"/jdk-sid/usr/lib/jvm/*; do
		feature=$(feature_of "$home")
		[[ -z $feature ]] || echo "$feature $(realpath "$home")"
	done
}

# link NAME FEATURE points build/jdk/NAME at that JDK, if it is installed.
link() {
	local home
	home=$(installed_jdks | awk -v f="$2" '$1 == f && !seen++ { sub(/^[^ ]+ /, ""); print }')
	[[ -n $home ]] || return
	[[ $(readlink "build/jdk/$1") == "$home" ]] || ln -sfn "$home" "build/jdk/$1"
}

install_jdk() {
	if apt_has "openjdk-$1-jdk-headless"; then
		apt_install "openjdk-$1-jdk-headless"
	elif (($1 >= 26)); then
		{ have patchelf || apt_install patchelf; } && integration/scripts/sid-jdks.sh "$downloads"
	elif have micromamba; then
		say "installing conda-forge's JDK $1 into $downloads/jdk-$1"
		(umask 022 && micromamba create --yes --quiet --root-prefix "$downloads/mamba" \
			--prefix "$downloads/jdk-$1" --override-channels --channel conda-forge "openjdk=$1")
	else
		say "apt has no JDK $1, and micromamba, which could get it from conda-forge, is not installed"
		return 1
	fi
}

provide_jdk() {
	link "$1" "$1" || { install_jdk "$1" && link "$1" "$1"; }
}

# Unpacked rather than installed: the package would start a service.
provide_registry() {
	local home=$downloads/docker-registry
	if [[ ! -x $home/usr/bin/docker-registry ]]; then
		say "unpacking Debian's docker-registry into $home"
		apt_has docker-registry && mkdir -p "$home" || return
		(cd "$home" && apt-get download -qq docker-registry && dpkg -x ./*.deb . && rm ./*.deb) || return
	fi
	ln -sfn "$home/usr/bin/docker-registry" build/docker-registry
}

link_default() {
	local oldest
	oldest=$(installed_jdks | sort -n | awk '$1 >= 17 && !seen++ { print $1 }')
	[[ -n $oldest ]] && link "$oldest" "$oldest" && link default "$oldest"
}

tools=(mvn:maven fusermount3:fuse3 getfattr:attr unzip:unzip)
if [[ ${1:-} == --peers ]]; then
	tools+=(fuse-zip:fuse-zip squashfuse:squashfuse mksquashfs:squashfs-tools)
	shift
fi

# The demo names no JDK, and needs none of what the tests of the package do.
if (($#)); then
	tools+=(/lib/systemd/systemd:systemd curl:curl git:git man:man-db zsh:zsh fish:fish
		/usr/share/bash-completion/bash_completion:bash-completion squashfuse:squashfuse mksquashfs:squashfs-tools)
fi

mkdir -p build/jdk

for feature in "$@"; do
	provide_jdk "$feature" && continue
	if [[ ${CI:-} == true ]]; then
		say "JDK $feature is required"
		exit 1
	fi
	say "going on without JDK $feature: what needs it is skipped"
done

if ! integration/scripts/criu.sh "$downloads" build/criu; then
	say "going on without CRIU: what needs it is skipped, or fails if CI=true"
fi

if (($#)) && ! provide_registry; then
	say "going on without docker-registry: what needs it is skipped, or fails if CI=true"
fi

for feature in 25 21 17; do
	link_default && break
	install_jdk "$feature" || true
done
if ! link_default; then
	say "install a JDK, 17 or later, and set JAVA_HOME to it"
	exit 1
fi

# After the JDK, or apt would bring a second Java runtime for Maven.
missing=()
for tool in "${tools[@]}"; do
	have "${tool%:*}" || missing+=("${tool#*:}")
done
if ((${#missing[@]})) && ! apt_install "${missing[@]}"; then
	say "could not install: ${missing[*]}"
	exit 1
fi
