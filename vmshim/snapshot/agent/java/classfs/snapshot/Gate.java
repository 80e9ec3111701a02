package classfs.snapshot;

/**
 * All threads of a restored JVM run at once. The gate holds those that ask for a random number or a
 * variable until the agent has renewed them.
 */
public final class Gate {
    private static final Object OPENED = new Object();
    private static volatile Thread keeper;

    private Gate() {}

    static void close() {
        keeper = Thread.currentThread();
    }

    static void open() {
        synchronized (OPENED) {
            keeper = null;
            OPENED.notifyAll();
        }
    }

    /** Is called by the JDK's patched classes. */
    public static void pass(Object unused) {
        if (keeper != null && keeper != Thread.currentThread()) {
            await();
        }
    }

    private static void await() {
        boolean interrupted = false;
        synchronized (OPENED) {
            while (keeper != null) {
                try {
                    OPENED.wait();
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
