package classfs.snapshot;

/**
 * All threads of a restored JVM run at once. The barrier holds those that ask for a random number or a
 * variable until the agent has renewed them.
 */
public final class RestoreBarrier {
    private static final Object OPENED = new Object();
    private static volatile Thread owner;

    private RestoreBarrier() {}

    static void close() {
        owner = Thread.currentThread();
    }

    static void open() {
        synchronized (OPENED) {
            owner = null;
            OPENED.notifyAll();
        }
    }

    /** The JDK's patched classes call this. */
    public static void pass(Object unused) {
        if (owner != null && owner != Thread.currentThread()) {
            await();
        }
    }

    private static void await() {
        boolean interrupted = false;
        synchronized (OPENED) {
            while (owner != null) {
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
