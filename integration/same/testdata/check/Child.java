package check;

import java.util.TreeMap;

/** Prints the environment, and has a child JVM print its options. */
public class Child {
    public static void run() throws Exception {
        System.out.println(new TreeMap<>(System.getenv()));
        String java = System.getProperty("java.home") + "/bin/java";
        new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), "check.Options").inheritIO().start().waitFor();
    }
}
