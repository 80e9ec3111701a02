package classfs.fatjar;

import java.util.HashSet;
import java.util.Set;

/** The packages of the JDK's modules, whose classes come before a fat jar's. */
public final class JdkPackages {
    private JdkPackages() {}

    static Set<String> all() {
        Set<String> packages = new HashSet<>(2048);
        for (Module module : ModuleLayer.boot().modules()) {
            packages.addAll(module.getPackages());
        }
        return packages;
    }

    /** Prints them for the builder. */
    public static void main(String[] args) {
        System.out.println(String.join("\n", all()));
    }
}
