import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.jar.JarFile;

/** Loads the classes plugin.P0 and on through a loader of its own, and prints its java.home. */
public class Loader {
    /** The arguments are the kind of loader and the jar. The property count says how many classes. */
    public static void main(String[] args) throws Exception {
        JarFile jar = new JarFile(args[1]);
        ClassLoader loader = args[0].equals("url") ? new URLClassLoader(new URL[] {Path.of(args[1]).toUri().toURL()}) : new ClassLoader() {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                try {
                    byte[] file = jar.getInputStream(jar.getEntry(name.replace('.', '/') + ".class")).readAllBytes();
                    return defineClass(name, file, 0, file.length);
                } catch (Exception e) {
                    throw new ClassNotFoundException(name, e);
                }
            }
        };
        for (int i = 0; i < Integer.getInteger("count", 1); i++) {
            loader.loadClass("plugin.P" + i);
        }
        System.out.println(System.getProperty("java.home"));
    }
}
