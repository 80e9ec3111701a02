package classfs.fatjar;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Enumeration;

/**
 * Receives the calls of Spring Boot's class loaders. Only the launcher's own loader has an index. Other
 * instances that the application creates behave as they do without classfs.
 */
public final class Hooks {
    private static Launcher launcher;
    private static Path jar;
    private static Index index;
    private static Recorder recorder;

    /** The first loader to be used is the launcher's. The main thread sets these three fields. */
    private static volatile Loader first;
    private static ClassPath classPath;
    private static Classes classes;

    private static volatile boolean closed;

    private Hooks() {}

    static void install(Launcher launcher, Path jar, Index index, Recorder recorder) throws IOException {
        if (isGuarded()) {
            throw new IOException("there is a security manager");
        }
        Hooks.launcher = launcher;
        Hooks.jar = jar;
        Hooks.index = index;
        Hooks.recorder = recorder;
    }

    /** Reports whether the index may answer for a loader. */
    private static boolean serves(Loader loader) {
        if (first == null) {
            classPath = new ClassPath((URLClassLoader) loader, jar, index);
            classes = new Classes(loader, classPath, launcher, recorder);
            first = loader;
        }
        return loader == first && !closed && !isGuarded() && classPath.isCurrent();
    }

    @SuppressWarnings("removal") // A security manager expects checks that only the real loader makes.
    private static boolean isGuarded() {
        return System.getSecurityManager() != null;
    }

    public static Class<?> loadClass(Loader loader, String name, boolean resolve) throws ClassNotFoundException {
        return serves(loader) ? classes.load(name) : loader.realLoadClass(name, resolve);
    }

    public static URL findResource(Loader loader, String name) {
        int entry = serves(loader) ? classPath.find(name) : ClassPath.UNKNOWN;
        if (entry == ClassPath.UNKNOWN) {
            return loader.realFindResource(name);
        }
        return entry == ClassPath.MISSING ? null : classPath.url(entry, name);
    }

    public static Enumeration<URL> findResources(Loader loader, String name) throws IOException {
        Enumeration<URL> urls = serves(loader) ? classPath.findAll(name) : null;
        return urls != null ? urls : loader.realFindResources(name);
    }

    public static InputStream getResourceAsStream(Loader loader, String name) {
        int entry = serves(loader) ? classPath.find(name) : ClassPath.UNKNOWN;
        if (entry == ClassPath.UNKNOWN || ((ClassLoader) loader).getParent().getResource(name) != null) {
            return loader.realGetResourceAsStream(name);
        }
        if (entry == ClassPath.MISSING) {
            return null;
        }
        InputStream stream = index.stream(entry);
        return stream != null ? stream : loader.realGetResourceAsStream(name);
    }

    public static void close(Loader loader) throws IOException {
        closed |= loader == first;
        loader.realClose();
    }
}
