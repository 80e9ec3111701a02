package classfs.fatjar;

import java.util.HashSet;
import java.util.Set;

/** Lists the packages of the JDK's modules, whose classes take precedence over a fat jar's. */
public final class JdkPackages {
    private JdkPackages() {}

    static Set<String> all() {
        Set<String> packages = new HashSet<>(2048);
        for (Module module : ModuleLayer.boot().modules()) {
            packages.addAll(module.getPackages());
        }
        return packages;
    }

    /** Prints the packages for the archive builder. */
    public static void main(String[] args) {
        System.out.println(String.join("\n", all()));
    }
}
