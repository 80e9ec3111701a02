package main

// An archiveKind returns how a user makes an archive at path by hand.
type archiveKind func(j jdk, path string) archiveOptions

// archiveOptions holds the JVM's options for each step. With those of use, a
// JVM fails if it cannot map the archive.
type archiveOptions struct {
	record []string // for one run of the workload
	dump   []string // for a JVM of its own after that run, if the archive needs one
	use    []string
}

// fullArchive is an AOT cache from JDK 25 on, and a dynamic CDS archive before.
func fullArchive(j jdk, path string) archiveOptions {
	if j.feature >= 25 {
		return archiveOptions{record: []string{"-XX:AOTCacheOutput=" + path}, use: []string{"-XX:AOTCache=" + path, "-XX:AOTMode=on"}}
	}
	return archiveOptions{record: []string{"-XX:ArchiveClassesAtExit=" + path}, use: useCDS(path)}
}

// agentArchive is a dynamic CDS archive for a JVM with -javaagent, which HotSpot otherwise refuses to dump.
func agentArchive(_ jdk, path string) archiveOptions {
	allow := []string{"-XX:+UnlockDiagnosticVMOptions", "-XX:+AllowArchivingWithJavaAgent"}
	return archiveOptions{record: append([]string{"-XX:ArchiveClassesAtExit=" + path}, allow...), use: append(useCDS(path), allow...)}
}

// jdkArchive is a static CDS archive of the JDK's classes that a run loaded. A JVM that runs
// tests can have no more, because its class path begins with folders or a temporary jar.
func jdkArchive(_ jdk, path string) archiveOptions {
	list := path + ".classlist"
	return archiveOptions{
		record: []string{"-XX:DumpLoadedClassList=" + list},
		dump:   []string{"-Xshare:dump", "-XX:SharedClassListFile=" + list, "-XX:SharedArchiveFile=" + path},
		use:    useCDS(path),
	}
}

func useCDS(path string) []string { return []string{"-XX:SharedArchiveFile=" + path, "-Xshare:on"} }
