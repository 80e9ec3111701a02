package classfs.helper;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;

/** Takes entries from loading threads, and passes them to the classfs binary on a thread of its own. */
final class StoreQueue {
    private static final int MAX_ENTRY = 16 << 20;
    private static final int MAX_WAITING = 64 << 20;
    /** A batch ends when no entry has come for this long. */
    private static final long QUIET_SECONDS = 1;
    /** Exit waits this long for the binary to take the entries, which it does at once unless it is broken. */
    private static final long HANDOVER_SECONDS = 10;
    /** Exit then waits this long for the commit, which the end of a container would cut short. */
    private static final long COMMIT_SECONDS = 1;
    private static final long FLUSH_SECONDS = 30;

    private final Path cache;
    private final BlockingQueue<Runnable> tasks = new LinkedBlockingQueue<>();
    private final Semaphore freeBytes = new Semaphore(MAX_WAITING);
    private volatile boolean exiting;
    private volatile boolean broken;
    private volatile Process committing; // This process has the last batch that was ended.
    private Batch batch; // Only the worker thread touches it.

    private StoreQueue(Path cache) {
        this.cache = cache;
    }

    static StoreQueue start(Path cache) {
        StoreQueue queue = new StoreQueue(cache);
        try {
            Runtime.getRuntime().addShutdownHook(MountSearch.daemon("classfs-exit", queue::exit));
        } catch (IllegalStateException e) {
            queue.exiting = true;
        }
        MountSearch.daemon("classfs-store", queue::work).start();
        return queue;
    }

    boolean offer(Registration registration, String entry, byte[] content) {
        int size = content.length + entry.length();
        if (broken || content.length > MAX_ENTRY || !freeBytes.tryAcquire(size)) {
            return false;
        }
        Runnable task = () -> {
            send(registration, entry, content);
            freeBytes.release(size);
        };
        tasks.add(task);
        if (exiting) { // The caller may be the last shutdown hook, so the entry must be sent before it returns.
            broken |= !await(() -> { }, HANDOVER_SECONDS);
        }
        return true;
    }

    void flush() {
        finish(FLUSH_SECONDS, FLUSH_SECONDS);
    }

    private void exit() {
        exiting = true;
        finish(HANDOVER_SECONDS, COMMIT_SECONDS);
    }

    private void finish(long handoverSeconds, long commitSeconds) {
        try {
            if (await(this::endBatch, handoverSeconds) && committing != null) {
                committing.waitFor(commitSeconds, SECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Runs a task on the worker after all earlier ones, and reports whether it finished in time. */
    private boolean await(Runnable task, long seconds) {
        FutureTask<Void> future = new FutureTask<>(task, null);
        tasks.add(future);
        try {
            future.get(seconds, SECONDS);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        } catch (ExecutionException | TimeoutException e) {
            return false;
        }
    }

    private void work() {
        while (true) {
            try {
                Runnable task = batch == null ? tasks.take() : tasks.poll(QUIET_SECONDS, SECONDS);
                if (task != null) {
                    task.run();
                } else {
                    endBatch();
                }
            } catch (InterruptedException | OutOfMemoryError e) {
                // The worker carries on, because its death would print a stack trace.
            }
        }
    }

    private void send(Registration registration, String entry, byte[] content) {
        if (broken) {
            return;
        }
        try {
            if (batch == null) {
                awaitCommit();
                batch = new Batch(cache);
            }
            batch.add(registration, entry, content);
            if (batch.isFull()) {
                endBatch();
            }
        } catch (IOException | RuntimeException | OutOfMemoryError e) { // A missing binary, say, is permanent.
            broken = true;
            endBatch();
        }
    }

    /** Waits for the previous batch, which keeps batches in order and processes few. An exit does not wait. */
    private void awaitCommit() {
        while (committing != null && committing.isAlive() && !exiting) {
            try {
                committing.waitFor(50, MILLISECONDS);
            } catch (InterruptedException e) {
                // Some applications interrupt all threads, and the entries are still wanted.
            }
        }
    }

    private void endBatch() {
        if (batch != null) {
            committing = batch.end();
            batch = null;
        }
    }
}
