#!/usr/bin/env bash
# A tour of classfs with the sample service, in a temporary folder that it
# removes again. Run it through `make demo`, which builds what it needs.
set -euo pipefail
repo=$(realpath "$(dirname "$0")/../..")

# The newest JDK that the set-up has linked, up to the latest with long-term support.
jdk=$(find "$repo/build/jdk" -name '[0-9]*' ! -name '2[6-9]' -printf '%f\n' | sort -n | tail -1)

work=$(mktemp -d -t classfs-demo-XXXXXX)
export PATH=$repo/bin:$repo/build/criu:$PATH CLASSFS_CACHE=$work/demo.cfs CLASSFS_VM=$repo/build/jdk/$jdk
mounted=false
restored=

clean_up() {
	cd /
	if [[ $restored ]] && kill "$restored"; then wait "$restored" || true; fi
	if $mounted; then classfs unmount "$work/mnt"; fi
	chmod -R u+w "$work"
	rm -rf "$work"
}
trap clean_up EXIT

step() { printf '\n== %s\n' "$*"; }

# show prints a command, then runs it.
show() {
	echo "\$ $*"
	"$@"
}

# peek is show for a command with a long output.
peek() { show "$@" | sed -n '1,6p; 7c...'; }

stale_mark() { show getfattr -n user.classfs.stale "$1" | grep -v -e '^#' -e '^$'; }

cd "$work"
mkdir mnt
cp "$repo/build/apps/sample.jar" .

step "Store the sample, a Spring Boot fat jar, in a new cache"
show classfs add demo.cfs sample.jar

step "Mount the cache"
if show classfs mount demo.cfs mnt; then
	mounted=true
else
	echo "FUSE is not allowed here. The demo goes on without a mount: JVMs read plain copies."
fi

step "Run the sample once on JDK $jdk, and build its archive"
show classfs train --ready 'log:Started' -- -jar sample.jar --server.port=0 | sed -un 1p
show classfs stats

if $mounted; then
	step "The cache is a tree of files"
	show ls mnt mnt/classpaths/sample/
	peek ls mnt/classpaths/sample/entries/
	show ls mnt/classpaths/sample/classes/classfs/sample
	show ls -lhR mnt/aot
	show getfattr -d mnt/classpaths/sample/classes/classfs/sample/Book.class

	step "When the jar changes, its classes are stale at once"
	# The links in classpaths/sample reload when they are followed; a version's own path does not.
	class=$(realpath --relative-to=. mnt/classpaths/sample/classes)/classfs/sample/Book.class
	stale_mark "$class"
	show touch sample.jar
	stale_mark "$class"

	step "The next use reloads the jar, and classes with the same bytes are fresh again"
	stale_mark mnt/classpaths/sample/classes/classfs/sample/Book.class
	contenders=java,mount
else
	step "When the jar changes, its classes are stale at once"
	show touch sample.jar
	peek classfs stats --stale
	contenders=java,copies
fi

step "Time from exec to the first HTTP response, with and without classfs (a minute or two)"
cd "$repo"
build/bench --sections startup --apps sample --jdks "$jdk" --contenders "$contenders" --runs 3

step "Take a snapshot of the started sample, and restore it"
cd "$work"
sample=(-jar sample.jar --server.port=0)
# The warm-up makes the first request, which is the slow one, before the snapshot.
cat >books-url <<'END'
echo "http://127.0.0.1:$(sed -n 's/.*Tomcat started on port \([0-9]*\).*/\1/p' sample.log)/books"
END
# shellcheck disable=SC2016 # The warm-up's shell expands it.
warm_up='curl --silent --noproxy "*" --output /dev/null "$(sh books-url)"'
echo "\$ classfs snapshot --ready log:Started --warm-up 'curl ...' -- ${sample[*]}"
if ! classfs snapshot --ready log:Started --warm-up "$warm_up" -- "${sample[@]}" >sample.log; then
	echo "This machine allows no snapshot, for the reason above."
	exit
fi
url=$(sh books-url)
echo "\$ classfs restore -- ${sample[*]} &"
began=$(date +%s%3N)
classfs restore -- "${sample[@]}" >/dev/null &
restored=$!
until curl --silent --fail --noproxy '*' --output books "$url"; do kill -0 "$restored"; done
echo "$url answered $(($(date +%s%3N) - began)) ms later: $(head -c 60 books)..."
