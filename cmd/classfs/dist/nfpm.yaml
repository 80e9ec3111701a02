# The Debian package. build.sh sets the variables, and runs nfpm in a folder
# that holds the files as usr/.
name: classfs
arch: ${GOARCH}
version: ${VERSION}
version_schema: none
section: java
priority: optional
maintainer: ${MAINTAINER}
description: |-
  shared class cache for the stock HotSpot JVM
  Put classfs in front of java, and an application starts faster from its second
  run on and shares its classes in memory. The cache fills itself, never runs
  old code, and can be mounted as a FUSE filesystem.
recommends: [fuse3]
suggests: [default-jre-headless, criu (>= 4.2), debian-archive-keyring]
contents:
  - {src: usr, dst: /usr, type: tree}
  - {src: dist/lintian, dst: /usr/share/lintian/overrides/classfs, file_info: {mode: 0644}}
scripts:
  postinstall: dist/postinst
  preremove: dist/prerm
  postremove: dist/postrm
