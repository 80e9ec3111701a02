package show;

import java.lang.management.ManagementFactory;

/** Prints the JVM's options, class path and arguments: lists end in U+0001 and items in NUL. */
public class Show {
    public static void main(String[] args) {
        print(ManagementFactory.getRuntimeMXBean().getInputArguments().toArray(new String[0]));
        print(System.getProperty("java.class.path"));
        print(args);
        System.out.flush();
    }

    private static void print(String... items) {
        for (String item : items) {
            System.out.print(item + "\0");
        }
        System.out.print("\1");
    }
}
