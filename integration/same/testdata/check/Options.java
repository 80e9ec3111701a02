package check;

import java.lang.management.ManagementFactory;

/** Prints the JVM's options, which are plain java's only if the launcher added none. */
public class Options {
    public static void main(String[] args) {
        run();
    }

    public static void run() {
        System.out.println("options " + ManagementFactory.getRuntimeMXBean().getInputArguments());
    }
}
