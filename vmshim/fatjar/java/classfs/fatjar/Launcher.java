package classfs.fatjar;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a fat jar's own launcher, after patching its class loader to consult the index first. */
public final class Launcher {
    static final String SPRING = "org.springframework.boot.loader.";

    /** This is the launcher's class name, which {@link Shadow} has taken in the system class loader. */
    final String name;

    /** This small class lies in the package of Spring Boot's loader, and lets us define classes there. */
    final Class<?> host;

    private final String loaderName;
    private final MethodHandles.Lookup lookup;

    private Launcher(String name) throws ReflectiveOperationException {
        ClassLoader system = ClassLoader.getSystemClassLoader();
        // The classic loader of Spring Boot 3.2 has its launchers in both packages, and the rest in the old one.
        Class<?> nested = name.startsWith(SPRING + "launch.") ? Class.forName(system.getUnnamedModule(), SPRING + "launch.Archive") : null;
        this.name = name;
        host = nested != null ? nested : Class.forName(SPRING + "MainMethodRunner", false, system);
        loaderName = SPRING + (nested != null ? "launch.LaunchedClassLoader" : "LaunchedURLClassLoader");
        lookup = MethodHandles.privateLookupIn(host, MethodHandles.lookup());
    }

    public static void run(String name, String[] args) throws Throwable {
        Launcher launcher = new Launcher(name);
        launcher.installIndex();
        try {
            launcher.defineRenamed().getMethod("main", String[].class).invoke(null, (Object) args);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    private void installIndex() {
        // The properties are cleared because plain java has none of them.
        String index = System.clearProperty("classfs.index");
        String rom = System.clearProperty("classfs.rom");
        String stamp = System.clearProperty("classfs.stamp");
        String recording = System.clearProperty("classfs.record");
        try {
            Path jar = Path.of(host.getProtectionDomain().getCodeSource().getLocation().toURI());
            Hooks.install(this, jar, new Index(index, rom, jar, stamp), new Recorder(recording));
            lookup.defineClass(new ClassFile(read(loaderName)).withHooks());
            // An AOT cache leaves out a class that is defined this way. Otherwise it would hold Spring Boot's
            // Launcher and the unpatched loader, and load both before this code runs.
            lookup.defineClass(read(host.getPackageName() + ".Launcher"));
        } catch (Exception | LinkageError e) {
            // The index is gone or is of another jar, as in a child JVM that copied our options.
            // The system class loader then defines Spring Boot's loader as it is.
        }
    }

    /** Defines the launcher and its nested classes under a name that is still free. */
    private Class<?> defineRenamed() throws IOException, IllegalAccessException {
        String renamed = host.getPackageName() + ".Real" + name.substring(name.lastIndexOf('.') + 1);
        List<String> classes = new ArrayList<>(List.of(name));
        List<byte[]> files = new ArrayList<>();
        for (int i = 0; i < classes.size(); i++) {
            ClassFile file = new ClassFile(read(classes.get(i)));
            for (String nested : file.classesIn(name)) {
                if (!classes.contains(nested)) {
                    classes.add(nested);
                }
            }
            files.add(file.renamed(name, renamed));
        }
        // Defining a class verifies it, for which the launcher may need its nested classes.
        for (int i = files.size() - 1; i > 0; i--) {
            lookup.defineClass(files.get(i));
        }
        return lookup.defineClass(files.get(0));
    }

    /** Returns a class file from the root of the fat jar. */
    byte[] read(String className) throws IOException {
        try (InputStream in = host.getModule().getResourceAsStream(className.replace('.', '/') + ".class")) {
            if (in == null) {
                throw new FileNotFoundException(className);
            }
            return in.readAllBytes();
        }
    }
}
