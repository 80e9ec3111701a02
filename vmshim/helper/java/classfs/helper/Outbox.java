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
final class Outbox {
    private static final int MAX_ENTRY = 16 << 20;
    private static final int MAX_WAITING = 64 << 20;
    /** A batch ends when no entry has come for this long. */
    private static final long QUIET_SECONDS = 1;
    /** How long exit waits for the binary to take the entries, which it does at once unless it is broken. */
    private static final long HANDOVER_SECONDS = 10;
    /** How long exit then waits for the commit, since the end of a container would cut that short. */
    private static final long COMMIT_SECONDS = 1;
    private static final long FLUSH_SECONDS = 30;

    private final Path cache;
    private final BlockingQueue<Runnable> tasks = new LinkedBlockingQueue<>();
    private final Semaphore room = new Semaphore(MAX_WAITING);
    private volatile boolean exiting;
    private volatile boolean broken;
    private volatile Process committing; // the last batch that was ended
    private Batch batch; // only the worker touches it

    private Outbox(Path cache) {
        this.cache = cache;
    }

    static Outbox start(Path cache) {
        Outbox outbox = new Outbox(cache);
        try {
            Runtime.getRuntime().addShutdownHook(Mounts.daemon("classfs-exit", outbox::exit));
        } catch (IllegalStateException e) {
            outbox.exiting = true;
        }
        Mounts.daemon("classfs-store", outbox::work).start();
        return outbox;
    }

    boolean offer(Shelf shelf, String entry, byte[] content) {
        int weight = content.length + entry.length();
        if (broken || content.length > MAX_ENTRY || !room.tryAcquire(weight)) {
            return false;
        }
        Runnable task = () -> {
            send(shelf, entry, content);
            room.release(weight);
        };
        tasks.add(task);
        if (exiting) { // the caller may be the last shutdown hook; the JVM's end then ends the batch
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

    /** Has the worker run a task after all before it, and reports whether it did so in time. */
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
                // Neither is about this thread, and its death would be printed.
            }
        }
    }

    private void send(Shelf shelf, String entry, byte[] content) {
        if (broken) {
            return;
        }
        try {
            if (batch == null) {
                awaitCommit();
                batch = new Batch(cache);
            }
            batch.add(shelf, entry, content);
            if (batch.isRipe()) {
                endBatch();
            }
        } catch (IOException | RuntimeException | OutOfMemoryError e) { // such as no binary, which will not get better
            broken = true;
            endBatch();
        }
    }

    /** Keeps batches in order and processes few, but does not hold up an exit for that. */
    private void awaitCommit() {
        while (committing != null && committing.isAlive() && !exiting) {
            try {
                committing.waitFor(50, MILLISECONDS);
            } catch (InterruptedException e) {
                // Somebody interrupts all threads; the entries are still wanted.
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
