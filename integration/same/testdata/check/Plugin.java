package check;

import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;

/** Loads a class from a jar that is not on the class path. */
public class Plugin {
    public static void run() throws Exception {
        try (URLClassLoader loader = new URLClassLoader(new URL[] {new File("plugin.jar").toURI().toURL()}, null)) {
            System.out.println("plugin has " + loader.loadClass("lib.Library").getName());
            System.out.println("its extra is " + loader.loadClass("lib.Extra").getMethod("state").invoke(null));
        }
    }
}
