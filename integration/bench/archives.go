package main

// An archiveKind returns how a user makes an archive at path by hand.
type archiveKind func(j jdk, path string) archiveOptions

// archiveOptions holds the JVM's options for the training run and for later runs.
// With the latter, a JVM fails if it cannot map the archive.
type archiveOptions struct {
	record, use []string
	// dump makes the archive after the run with record, unless that run makes it.
	dump *command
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

// jdkArchive is a static CDS archive of the JDK's classes that a run loaded. It is for a JVM that
// runs tests, whose libraries follow a folder or a temporary jar on the class path.
func jdkArchive(j jdk, path string) archiveOptions {
	// A custom loader's class fails the dump if its supertype is missing, so those lines are dropped.
	const script = `sed -i '/ source: /d' "$1" && "$0" -Xshare:dump -XX:SharedClassListFile="$1" -XX:SharedArchiveFile="$2"`
	list := path + ".classlist"
	dump := program("sh", "-c", script, j.java(), list, path)
	return archiveOptions{record: []string{"-XX:DumpLoadedClassList=" + list}, use: useCDS(path), dump: &dump}
}

func useCDS(path string) []string { return []string{"-XX:SharedArchiveFile=" + path, "-Xshare:on"} }
