package classfs.snapshot;

import java.lang.reflect.Method;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** This class frees the memory that need not be in the image. */
final class Memory {
    private static final String PACKAGE = "com.sun.management.internal.";

    private final Object commands;
    private final Method execute;

    private Memory(Class<?> type) throws ReflectiveOperationException {
        Class.forName(PACKAGE + "PlatformMBeanProviderImpl", true, null); // This loads the native library.
        commands = Internals.method(type, "getDiagnosticCommandMBean").invoke(null);
        execute = Internals.method(type, "executeDiagnosticCommand", String.class);
    }

    /** Returns what the JVM says about the addresses of its heap, its code and its metaspace. */
    static String trim() throws ReflectiveOperationException, InterruptedException {
        // This is the class that jcmd runs. The public way to it would start an MBean server, and add to the image.
        Class<?> type = Internals.find(PACKAGE + "DiagnosticCommandImpl");
        if (type == null) {
            System.gc();
            return "";
        }
        Memory memory = new Memory(type);
        memory.awaitCompilers();
        memory.shrink();
        return memory.run("GC.heap_info") + memory.run("Compiler.codecache") + memory.run("VM.metaspace vslist scale=KB");
    }

    /** Each restore would otherwise compile what is still queued, into memory of its own. */
    private void awaitCompilers() throws ReflectiveOperationException, InterruptedException {
        long deadline = System.nanoTime() + 20_000_000_000L;
        while (run("Compiler.queue").contains("::") && System.nanoTime() < deadline) {
            Thread.sleep(50);
        }
    }

    private void shrink() throws ReflectiveOperationException, InterruptedException {
        String flags = run("VM.flags -all");
        run("VM.set_flag MinHeapFreeRatio 0");
        run("VM.set_flag MaxHeapFreeRatio 0");
        run("GC.run");
        Thread.sleep(200); // Cleaners close what was dropped, and G1 uncommits, in the background.
        for (String name : new String[] {"MaxHeapFreeRatio", "MinHeapFreeRatio"}) {
            Matcher value = Pattern.compile(" " + name + " += (\\d+)").matcher(flags);
            value.find();
            run("VM.set_flag " + name + " " + value.group(1));
        }
        if (run("help").contains("System.trim_native_heap")) {
            run("System.trim_native_heap");
        }
    }

    private String run(String command) throws ReflectiveOperationException {
        return (String) execute.invoke(commands, command);
    }
}
