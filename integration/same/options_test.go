package same

import "slices"

var options = []scenario{
	{"one archive serves every collector", from11, func(c comparison) {
		c.appJar(1)
		c.warm(app("Heap")...)
		c.same(hit, app("Heap", "-XX:+UseSerialGC")...).shows("MarkSweepCompact")
		c.same(hit, app("Heap", "-XX:+UseParallelGC")...).shows("PS Scavenge")
		c.same(hit, app("Heap", "-XX:+UseG1GC")...).shows("G1 Young")
		c.same(hit, app("Heap", "-XX:ActiveProcessorCount=1")...).shows("MarkSweepCompact")
		c.same(hit, app("Heap", "-Xmx31g", "-XX:+UseG1GC")...).shows("UseCompressedOops=true")
		c.same(hit, app("Heap", "-Xmx200m", "-Xint")...)
		if c.feature >= 17 {
			c.same(hit, app("Heap", "-XX:+UseShenandoahGC")...).shows("Shenandoah")
			c.same(hit, app("Heap", "-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC", "-Xlog:gc+init=off")...).shows("Epsilon")
		}
		c.fitted(app("Heap", "-Xmx16m")...)
	}},
	{"a small old generation does not keep the JVM from starting", copies25, func(c comparison) {
		c.appJar(1)
		c.warm(app("Heap")...)
		c.same(hit, app("Heap", "-XX:+UseSerialGC", "-XX:MaxRAM=128m", "-Xmx128m")...)
		c.same(hit, app("Heap", "-XX:+UseSerialGC", "-XX:InitialRAMPercentage=0.001")...)
		c.fitted(app("Heap", "-XX:+UseSerialGC", "-Xms2m")...)
		c.fitted(app("Heap", "-XX:+UseSerialGC", "-Xmx128m", "-Xmn127m")...)
		c.fitted(app("Heap", "-XX:+UseParallelGC", "-Xmx128m", "-Xmn127m")...)
	}},
	{"wide pointers get an archive of their own", from11, func(c comparison) {
		c.appJar(1)
		if c.feature == 11 {
			c.same(fallback, app("Heap", "-Xmx40g")...)
			return
		}
		c.warm(app("Heap")...).shows("UseCompressedOops=true")
		c.warm(app("Heap", "-Xmx40g")...).shows("UseCompressedOops=false")
		c.same(hit, app("Heap", "-XX:-UseCompressedOops")...)
		c.fitted(app("Heap", "-XX:+UseZGC")...).shows("ZGC")
		c.same(hit, app("Heap")...)
	}},
	{"the layout of objects picks the archive", mount25, func(c comparison) {
		c.appJar(1)
		c.warm(app("Heap", "-XX:ObjectAlignmentInBytes=16")...).shows("ObjectAlignmentInBytes=16")
		compact := app("Heap", "-XX:+UseCompactObjectHeaders")
		if c.feature < 25 {
			c.exiting(1).same(fallback, compact...).shows("Unrecognized VM option")
			return
		}
		c.warm(compact...).shows("UseCompactObjectHeaders=true")
	}},
	{"an archive needs no feature of the CPU that built it", mount17, func(c comparison) {
		c.appJar(1)
		c.warm(app("Heap")...)
		c.same(hit, app("Heap", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:UseAVX=0", "-XX:UseSSE=2", "-XX:UseSVE=0", "-XX:-UseLSE")...)
	}},
	{"module options take effect", slices.Concat(mount25, older[1:]), func(c comparison) {
		c.appJar(1)
		c.warm(app("Modules")...).shows("opened false", "exported false")
		c.warm(app("Modules", "-Dcom.sun.management.jmxremote", "-Djava.rmi.server.hostname=127.0.0.1")...).shows("JMX listens")
		c.warm(app("Modules", "--add-modules", "jdk.incubator.vector")...).shows("WARNING: Using incubator modules")
		c.warm(app("Modules", "--add-opens", "java.base/java.lang=ALL-UNNAMED")...).shows("opened true")
		c.warm(app("Modules", "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED", "--add-opens=java.base/absent=ALL-UNNAMED")...).
			shows("exported true", "package absent not in java.base")
		c.same(hit, app("Modules")...).shows("opened false", "exported false")
	}},
	{"whoever manages sharing is left alone", mount17, func(c comparison) {
		c.appJar(1)
		c.warm("-jar", "app.jar")
		c.Tool(c.Java(), "-XX:ArchiveClassesAtExit=own.jsa", "-jar", "app.jar")
		for _, option := range []string{"-Xshare:off", "-Xshare:auto", "-XX:SharedArchiveFile=own.jsa"} {
			c.same(fallback, app("Options", option)...).shows(option)
			c.same(fallback, app("Options", "@"+c.Write("options", option))...).shows(option)
			for _, variable := range optionVariables {
				c.with(variable+"="+option).same(fallback, app("Options")...)
			}
		}
		// The JVM warns of this one, and its warning must carry no time.
		c.same(fallback, app("Options", "-Xlog:all=warning:stdout:level", "-Djava.system.class.loader=check.Loader")...)
	}},
	{"everyday options keep the archive and their effect", slices.Concat(mount25, older[1:]), func(c comparison) {
		c.appJar(1)
		c.warm(app("Inside")...)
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
			c.same(hit, app("Inside", options...)...)
		}
		c.with("LANG=C").same(hit, app("Inside")...)
		c.fitted(app("Inside", "--enable-preview")...)
	}},
}
