package check;

import java.util.TreeSet;

/** Prints what the module options change. */
public class Modules {
    public static void run() {
        Module base = Object.class.getModule();
        Module own = Modules.class.getModule();
        System.out.println("opened " + base.isOpen("java.lang", own));
        System.out.println("exported " + base.isExported("jdk.internal.misc", own));
        TreeSet<String> names = new TreeSet<>();
        ModuleLayer.boot().modules().forEach(module -> names.add(module.getName()));
        System.out.println("module " + own.getName() + " among " + names);
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getName().startsWith("RMI TCP Accept")) {
                System.out.println("JMX listens");
            }
        }
    }
}
