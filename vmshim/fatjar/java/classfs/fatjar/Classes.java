package classfs.fatjar;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.URL;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.jar.Manifest;

/**
 * Loads classes as Spring Boot's loader does. It handles only the cases on which all versions of that loader
 * agree, and leaves the others to the real one.
 */
final class Classes {
    private final Loader loader;
    private final ClassLoader self, parent;
    private final ClassPath classPath;
    private final Launcher launcher;
    private final Recorder recorder;
    private final Set<String> jdkPackages = JdkPackages.all();
    private final Set<String> undefinablePackages;

    Classes(Loader loader, ClassPath classPath, Launcher launcher, Recorder recorder) {
        this.loader = loader;
        this.classPath = classPath;
        this.launcher = launcher;
        this.recorder = recorder;
        self = (ClassLoader) loader;
        parent = self.getParent();
        undefinablePackages = undefinablePackagesOf(self);
    }

    /**
     * From Spring Boot 3.2 on, a package gets no version if the first class that was asked for in it
     * is missing. The loader keeps such packages in this set.
     */
    @SuppressWarnings("unchecked")
    private static Set<String> undefinablePackagesOf(ClassLoader loader) {
        try {
            Field field = loader.getClass().getSuperclass().getDeclaredField("undefinablePackages");
            field.setAccessible(true);
            return (Set<String>) field.get(loader);
        } catch (ReflectiveOperationException e) {
            return ConcurrentHashMap.newKeySet();
        }
    }

    Class<?> load(String name) throws ClassNotFoundException {
        if (name == null || name.indexOf('/') >= 0 || name.startsWith(Launcher.SPRING) && !isLauncher(name)) {
            return loader.realLoadClass(name, false);
        }
        synchronized (loader.realGetClassLoadingLock(name)) {
            Class<?> c = loader.realFindLoadedClass(name);
            if (c == null) {
                c = isLauncher(name) ? defineLauncher(name) : find(name);
            }
            return c;
        }
    }

    private Class<?> find(String name) throws ClassNotFoundException {
        String file = name.replace('.', '/').concat(".class");
        String pkg = name.substring(0, Math.max(name.lastIndexOf('.'), 0));
        int entry = classPath.find(file);
        if (entry == ClassPath.MISSING) {
            if (self.getDefinedPackage(pkg) == null) {
                undefinablePackages.add(pkg);
            }
            return parent.loadClass(name);
        }
        ByteBuffer bytes = entry == ClassPath.UNKNOWN || parentMayHave(name, pkg) ? null : classPath.index.content(entry);
        Class<?> c = bytes != null && definePackage(pkg, entry)
                ? loader.realDefineClass(name, bytes, classPath.source(entry))
                : loader.realLoadClass(name, false);
        if (c.getClassLoader() == self) {
            recorder.add(c, entry != ClassPath.UNKNOWN);
        }
        return c;
    }

    /** Asks the parents without a ClassNotFoundException, which would be slow for thousands of classes. */
    private boolean parentMayHave(String name, String pkg) {
        return jdkPackages.contains(pkg)
                || Class.forName(Classes.class.getModule(), name) != null
                || Class.forName(parent.getUnnamedModule(), name) != null;
    }

    /** Reports whether the package is now as the real loader would have it for this class. */
    private boolean definePackage(String pkg, int entry) {
        if (pkg.isEmpty()) {
            return true;
        }
        URL url = classPath.source(entry).getLocation();
        Package defined = self.getDefinedPackage(pkg);
        if (defined != null) {
            return !defined.isSealed() || defined.isSealed(url);
        }
        if (undefinablePackages.contains(pkg) || loader.realGetPackage(pkg) != null
                || classPath.beside(entry, pkg.replace('.', '/').concat("/")) == ClassPath.MISSING) {
            return false;
        }
        try {
            Manifest manifest = classPath.manifest(entry);
            return manifest != null && loader.realDefinePackage(pkg, manifest, url) != null;
        } catch (IllegalArgumentException definedMeanwhile) {
            return self.getDefinedPackage(pkg) != null && definePackage(pkg, entry);
        } catch (IOException e) {
            return false;
        }
    }

    private boolean isLauncher(String name) {
        return name.startsWith(launcher.name) && (name.equals(launcher.name) || name.charAt(launcher.name.length()) == '$');
    }

    /** Defines the real launcher for an application that extends it, since the parent has only {@link Shadow}. */
    private Class<?> defineLauncher(String name) throws ClassNotFoundException {
        try {
            return loader.realDefineClass(name, ByteBuffer.wrap(launcher.read(name)), launcher.host.getProtectionDomain().getCodeSource());
        } catch (IOException e) {
            throw new ClassNotFoundException(name);
        }
    }
}
