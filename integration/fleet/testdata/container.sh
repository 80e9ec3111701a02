#!/bin/bash
# Runs a command as a container engine would, as PID 1 of the namespaces that
# the caller has made. The programs and the JDK are this machine's.
#
#   container.sh LAYER JDK USER [FLAG]... -- [NAME=VALUE]... COMMAND...
#
#   --read-only          the root is a read-only overlay of LAYER
#   --fuse               it has /dev/fuse
#   --one-cpu            it may use one CPU
#   --volume FROM TO HOW HOW is mount's options, such as ro,rslave
set -euo pipefail
layer=$1 jdk=$2 user=$3
shift 3
root=$(mktemp -d "$layer.root.XXXXXX")
read_only=false devices=(null random urandom) volumes=() pin=()
while [[ $1 != -- ]]; do
	case $1 in
	--read-only) read_only=true ;;
	--fuse) devices+=(fuse) ;;
	--one-cpu) pin=(taskset -c "$(sed -nE 's/^Cpus_allowed_list:\s*([0-9]+).*/\1/p' /proc/self/status)") ;;
	--volume) volumes+=("$2" "$3" "$4") && mkdir -p "$layer$3" && shift 3 ;;
	esac
	shift
done
shift

base=(/usr/bin /usr/lib /usr/share "$jdk" /etc/java-*)
[[ -d /usr/lib64 ]] && base+=(/usr/lib64)
mkdir -p "$layer"/{proc,dev,tmp}
for dir in "${base[@]}"; do [[ -d $dir ]] && mkdir -p "$layer$dir"; done
for dir in bin lib lib64; do [[ -L $layer/$dir ]] || ln -s "usr/$dir" "$layer/$dir"; done

if $read_only; then
	mount -t overlay -o "ro,lowerdir=$layer:$(mktemp -d "$layer.empty.XXXXXX")" overlay "$root"
else
	mount --bind "$layer" "$root"
fi
for dir in "${base[@]}"; do [[ -d $dir ]] && mount -o bind,ro "$dir" "$root$dir"; done
mount -t proc proc "$root/proc"
mount -t tmpfs -o mode=755 tmpfs "$root/dev"
for device in "${devices[@]}"; do cp -a "/dev/$device" "$root/dev/"; done
ln -s /proc/self/fd/0 "$root/dev/stdin"
for ((i = 0; i < ${#volumes[@]}; i += 3)); do
	mount -o "rbind,${volumes[i + 2]}" "${volumes[i]}" "$root${volumes[i + 1]}"
done
# A change of user would otherwise cancel the signal that ends it with unshare.
exec "${pin[@]}" chroot "$root" setpriv --reuid="$user" --regid="$user" --clear-groups --pdeathsig=keep \
	env -i "PATH=/usr/local/bin:$jdk/bin:/usr/bin" "$@"
