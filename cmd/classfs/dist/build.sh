#!/usr/bin/env bash
# Builds a tarball and a .deb for each architecture, and their checksums. One
# commit and one Go release always give the same bytes. `make dist` runs it.
#
#   NFPM=path build.sh FOLDER ARCH...
set -euo pipefail
umask 022
mkdir -p "$1"
out=$(realpath "$1")
shift
cd "$(dirname "$0")/../../.."
dist=$PWD/cmd/classfs/dist

# 1.2.0 at the tag v1.2.0, 1.2.0+3.gabc1234 three commits on, 0.0.0+57.gabc1234 before any tag.
describe() {
	local tagged
	tagged=$(git describe --tags --match 'v[0-9]*' 2>/dev/null) ||
		tagged=v0.0.0-$(git rev-list --count HEAD)-g$(git rev-parse --short=7 HEAD) || return
	git diff --quiet HEAD || tagged+=+dirty
	sed -E 's/^v//; s/-([0-9]+)-g/+\1.g/; s/-/~/g' <<<"$tagged"
}

VERSION=${VERSION:-$(describe)}
MAINTAINER=${MAINTAINER:-$(git log -1 --format='%an <%ae>')}
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}
export VERSION MAINTAINER SOURCE_DATE_EPOCH CGO_ENABLED=0 LC_ALL=C TZ=UTC

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
usr=$stage/usr
doc=$usr/share/doc/classfs

# put FILE writes its input to a file below usr.
put() { install -D -m 644 /dev/stdin "$usr/$1"; }

# compile FILE FLAG... leaves out the debug information, but not the symbols, which the launcher reads.
compile() { go build -trimpath -buildvcs=false -ldflags "-w -X main.version=$VERSION" -o "$@" ./cmd/classfs; }

# The binary holds Go's and the libraries' code, whose licences ask for their texts to go with it.
licences() {
	local module dir
	{
		echo "Go $(go env GOROOT)"
		go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/classfs | sort -u
	} | while read -r module dir; do
		printf '\n==== %s ====\n\n' "$module"
		find "$dir/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -print0 | sort -z | xargs -0r cat
	done
}

compile "$stage/classfs"
"$stage/classfs" completion bash | put share/bash-completion/completions/classfs
"$stage/classfs" completion zsh | put share/zsh/vendor-completions/_classfs
"$stage/classfs" completion fish | put share/fish/vendor_completions.d/classfs.fish

compile "$stage/manual" -tags manual
mkdir -p "$usr"/{bin,sbin,share/man/man1}
(cd "$usr/share/man/man1" && "$stage/manual")
put share/man/man8/mount.classfs.8 <"$dist/mount.classfs.8"
gzip -9nr "$usr/share/man"
ln -s mount.classfs.8.gz "$usr/share/man/man8/mount.fuse.classfs.8.gz"
ln -s ../bin/classfs "$usr/sbin/mount.classfs"
ln -s ../bin/classfs "$usr/sbin/mount.fuse.classfs"

install -D -m 644 -t "$usr/lib/systemd/system" "$dist"/*.service
install -D integration/scripts/criu.sh "$usr/lib/classfs/install-criu"
install integration/scripts/unpack-debian.sh "$usr/lib/classfs"
mkdir -p "$doc"
cp -rT --no-preserve=mode docs "$doc"
sed 's,](docs/,](,g' README.md >"$doc/README.md"
gzip -9n <CHANGELOG.md >"$doc/NEWS.gz"
printf 'classfs (%s) unstable; urgency=medium\n\n  * See NEWS.gz.\n\n -- %s  %s\n' \
	"$VERSION" "$MAINTAINER" "$(date -Rd "@$SOURCE_DATE_EPOCH")" | gzip -9n >"$doc/changelog.gz"
licences | gzip -9n >"$doc/third-party.gz"
install -m 644 "$dist/copyright" "$doc"
ln -s "$dist" "$stage/dist"

for arch; do
	GOARCH=$arch compile "$usr/bin/classfs"
	find "$usr" -exec touch --no-dereference --date="@$SOURCE_DATE_EPOCH" {} +
	(cd "$stage" && GOARCH=$arch "$NFPM" package --config dist/nfpm.yaml --packager deb --target "$out/classfs_${VERSION}_$arch.deb" >/dev/null)

	name=classfs-$VERSION-linux-$arch
	cp -a "$usr" "$stage/$name"
	install -m 644 LICENSE "$stage/$name/share/doc/classfs"
	mv "$stage/$name"/share/zsh/{vendor-completions,site-functions} # where zsh looks in /usr/local
	tar --create --directory="$stage" --sort=name --mtime="@$SOURCE_DATE_EPOCH" --owner=0 --group=0 --numeric-owner "$name" |
		gzip -n >"$out/$name.tar.gz"
done
cd "$out"
sha256sum "classfs_${VERSION}_"*.deb "classfs-$VERSION-linux-"*.tar.gz | tee SHA256SUMS
