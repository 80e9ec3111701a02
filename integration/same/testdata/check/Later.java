package check;

import java.io.File;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;

/** Does to a running fat jar what the property "deed" says, and then loads what it has not needed before. */
public class Later {
    public static void run() throws Exception {
        URLClassLoader loader = (URLClassLoader) Later.class.getClassLoader();
        URL plugin = new File("plugin.jar").toURI().toURL();
        switch (System.getProperty("deed", "")) {
            case "add":
                Method add = URLClassLoader.class.getDeclaredMethod("addURL", URL.class);
                add.setAccessible(true);
                add.invoke(loader, plugin);
                break;
            case "another":
                loader = loader.getClass().getConstructor(boolean.class, URL[].class, ClassLoader.class).newInstance(false, new URL[] {plugin}, null);
                break;
            case "close":
                loader.close();
                System.out.println("closed, it finds " + loader.getResource("who.txt"));
                return;
            case "extend":
                Class<?> launcher = Class.forName("org.springframework.boot.loader.launch.JarLauncher");
                System.out.println(launcher.getSuperclass() + " " + launcher.getDeclaredConstructors().length);
                break;
            case "remove":
                new ProcessBuilder("rm", "-rf", "cache/test.cfs.d").start().waitFor();
                break;
            case "update":
                Update.restart("-Ddeed=", "-jar", System.getProperty("java.class.path"), "check.Later");
                break;
            default:
        }
        System.out.println("extra is " + loader.loadClass("lib.Extra").getMethod("state").invoke(null));
        System.out.println("copies " + java.util.Collections.list(loader.getResources("who.txt")).size());
    }
}
