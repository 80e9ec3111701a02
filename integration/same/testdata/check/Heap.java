package check;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/** Prints the collector and the layout of objects, after a collection that moves the archived ones. */
public class Heap {
    public static void run() {
        System.gc();
        ManagementFactory.getGarbageCollectorMXBeans().forEach(collector -> System.out.println(collector.getName()));
        HotSpotDiagnosticMXBean vm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String flag : new String[] {"MaxHeapSize", "UseCompressedOops", "UseCompactObjectHeaders", "ObjectAlignmentInBytes"}) {
            try {
                System.out.println(flag + "=" + vm.getVMOption(flag).getValue());
            } catch (IllegalArgumentException e) {
                System.out.println(flag + " is unknown");
            }
        }
    }
}
