package same

import "slices"

var options = []scenario{
	{"one archive serves every collector", from11, func(s stage) {
		s.appJar(1)
		s.warm(app("Heap")...)
		s.same(hit, app("Heap", "-XX:+UseSerialGC")...).shows("MarkSweepCompact")
		s.same(hit, app("Heap", "-XX:+UseParallelGC")...).shows("PS Scavenge")
		s.same(hit, app("Heap", "-XX:+UseG1GC")...).shows("G1 Young")
		s.same(hit, app("Heap", "-XX:ActiveProcessorCount=1")...).shows("MarkSweepCompact")
		s.same(hit, app("Heap", "-Xmx31g", "-XX:+UseG1GC")...).shows("UseCompressedOops=true")
		s.same(hit, app("Heap", "-Xmx200m", "-Xint")...)
		if s.feature >= 17 {
			s.same(hit, app("Heap", "-XX:+UseShenandoahGC")...).shows("Shenandoah")
			s.same(hit, app("Heap", "-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC", "-Xlog:gc+init=off")...).shows("Epsilon")
		}
		s.fitted(app("Heap", "-Xmx16m")...)
	}},
	{"a small old generation does not keep the JVM from starting", copies25, func(s stage) {
		s.appJar(1)
		s.warm(app("Heap")...)
		s.same(hit, app("Heap", "-XX:+UseSerialGC", "-XX:MaxRAM=128m", "-Xmx128m")...)
		s.same(hit, app("Heap", "-XX:+UseSerialGC", "-XX:InitialRAMPercentage=0.001")...)
		s.fitted(app("Heap", "-XX:+UseSerialGC", "-Xms2m")...)
		s.fitted(app("Heap", "-XX:+UseSerialGC", "-Xmx128m", "-Xmn127m")...)
		s.fitted(app("Heap", "-XX:+UseParallelGC", "-Xmx128m", "-Xmn127m")...)
	}},
	{"wide pointers get an archive of their own", from11, func(s stage) {
		s.appJar(1)
		if s.feature == 11 {
			s.same(fallback, app("Heap", "-Xmx40g")...)
			return
		}
		s.warm(app("Heap")...).shows("UseCompressedOops=true")
		s.warm(app("Heap", "-Xmx40g")...).shows("UseCompressedOops=false")
		s.same(hit, app("Heap", "-XX:-UseCompressedOops")...)
		s.fitted(app("Heap", "-XX:+UseZGC")...).shows("ZGC")
		s.same(hit, app("Heap")...)
	}},
	{"the layout of objects picks the archive", mount25, func(s stage) {
		s.appJar(1)
		s.warm(app("Heap", "-XX:ObjectAlignmentInBytes=16")...).shows("ObjectAlignmentInBytes=16")
		compact := app("Heap", "-XX:+UseCompactObjectHeaders")
		if s.feature < 25 {
			s.exiting(1).same(fallback, compact...).shows("Unrecognized VM option")
			return
		}
		s.warm(compact...).shows("UseCompactObjectHeaders=true")
	}},
	{"an archive needs no feature of the CPU that built it", mount17, func(s stage) {
		s.appJar(1)
		s.warm(app("Heap")...)
		s.same(hit, app("Heap", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:UseAVX=0", "-XX:UseSSE=2", "-XX:UseSVE=0", "-XX:-UseLSE")...)
	}},
	{"module options take effect", slices.Concat(mount25, older[1:]), func(s stage) {
		s.appJar(1)
		s.warm(app("Modules")...).shows("opened false", "exported false")
		s.warm(app("Modules", "-Dcom.sun.management.jmxremote", "-Djava.rmi.server.hostname=127.0.0.1")...).shows("JMX listens")
		s.warm(app("Modules", "--add-modules", "jdk.incubator.vector")...).shows("WARNING: Using incubator modules")
		s.warm(app("Modules", "--add-opens", "java.base/java.lang=ALL-UNNAMED")...).shows("opened true")
		s.warm(app("Modules", "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED", "--add-opens=java.base/absent=ALL-UNNAMED")...).
			shows("exported true", "package absent not in java.base")
		s.same(hit, app("Modules")...).shows("opened false", "exported false")
	}},
	{"whoever manages sharing is left alone", mount17, func(s stage) {
		s.appJar(1)
		s.warm("-jar", "app.jar")
		s.tool(s.home+"/bin/java", "-XX:ArchiveClassesAtExit=own.jsa", "-jar", "app.jar")
		for _, option := range []string{"-Xshare:off", "-Xshare:auto", "-XX:SharedArchiveFile=own.jsa"} {
			s.same(fallback, app("Options", option)...).shows(option)
			s.same(fallback, app("Options", "@"+s.write("options", option))...).shows(option)
			for _, variable := range optionVariables {
				s.with(variable+"="+option).same(fallback, app("Options")...)
			}
		}
		// The JVM warns of this one, and its warning must carry no time.
		s.same(fallback, app("Options", "-Xlog:all=warning:stdout:level", "-Djava.system.class.loader=check.Loader")...)
	}},
	{"everyday options keep the archive and their effect", slices.Concat(mount25, older[1:]), func(s stage) {
		s.appJar(1)
		s.warm(app("Inside")...)
		for _, options := range [][]string{
			{"-Xss512k", "-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch", "-XX:+ExitOnOutOfMemoryError"},
			{"-XX:MaxMetaspaceSize=32m", "-XX:CompressedClassSpaceSize=16m", "-XX:ReservedCodeCacheSize=16m"},
			{"-XX:+UseG1GC", "-XX:G1HeapRegionSize=32m", "-XX:+UseStringDeduplication", "-XX:MaxRAMPercentage=10"},
			{"-XX:-TieredCompilation", "-XX:NativeMemoryTracking=summary", "-Xrs", "-Xcheck:jni"},
			{"-XX:AutoBoxCacheMax=2000"},
			{"-Djava.lang.Integer.IntegerCache.high=2000", "-Djava.util.concurrent.ForkJoinPool.common.parallelism=7"},
			{"-Duser.language=tr", "-Dfile.encoding=ISO-8859-1", "-Duser.timezone=Asia/Tokyo", "-Dline.separator=|"},
			{"-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"},
		} {
			s.same(hit, app("Inside", options...)...)
		}
		s.with("LANG=C").same(hit, app("Inside")...)
		s.fitted(app("Inside", "--enable-preview")...)
	}},
}
