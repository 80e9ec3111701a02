package classfs.snapshot;

import java.io.File;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.security.ProtectionDomain;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * This class moves the agent into the boot loader, where the JDK's classes and every copy of org.crac find it,
 * and where it can be given access that the application does not get. Extending the boot class path
 * would do that too, but makes the JVM drop the archive.
 */
public final class Premain {
    private Premain() {}

    /** The JVM calls this. */
    public static void premain(String options, Instrumentation jvm) throws Exception {
        URL jar = Premain.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader apart = new URLClassLoader(new URL[] {jar}, null)) {
            jvm.redefineModule(Object.class.getModule(), Set.of(),
                    Map.of("jdk.internal.misc", Set.of(apart.getUnnamedModule())), Map.of(), Set.of(), Map.of());
            apart.loadClass(Premain.class.getName()).getMethod("define", File.class).invoke(null, new File(jar.toURI()));
        }
        Class.forName("classfs.snapshot.Agent", true, null).getMethod("start", Instrumentation.class).invoke(null, jvm);
    }

    /** Defines the other classes of the jar, none of which extends another. */
    public static void define(File jar) throws Exception {
        Class<?> type = Class.forName("jdk.internal.misc.Unsafe");
        Object unsafe = type.getMethod("getUnsafe").invoke(null);
        Method define = type.getMethod("defineClass",
                String.class, byte[].class, int.class, int.class, ClassLoader.class, ProtectionDomain.class);
        try (ZipFile zip = new ZipFile(jar)) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                if (entry.getName().endsWith(".class") && !entry.getName().endsWith("/Premain.class")) {
                    byte[] code = zip.getInputStream(entry).readAllBytes();
                    define.invoke(unsafe, null, code, 0, code.length, null, null);
                }
            }
        }
    }
}
