package classfs.snapshot;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.TimerTask;
import java.util.concurrent.Callable;

/**
 * The monotonic clock stands still in a snapshot, which is all that most timers need.
 * java.util.Timer goes by the wall clock, and would make up for every run that it missed.
 */
final class Timers {
    private static final Class<?> THREAD = Internals.find("java.util.TimerThread");
    private static final Class<?> QUEUE = Internals.find("java.util.TaskQueue");
    private static final Field TASKS = Internals.field(QUEUE, "queue");
    private static final Field PERIOD = Internals.field(TimerTask.class, "period");
    private static final Field NEXT = Internals.field(TimerTask.class, "nextExecutionTime");

    private Timers() {}

    /** Keeps all timers from running during pause, and drops the runs that they miss but the last. */
    static void holdDuring(Callable<Void> pause) throws Exception {
        List<Object> queues = new ArrayList<>();
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (THREAD.isInstance(thread)) {
                queues.add(Internals.field(THREAD, "queue").get(thread));
            }
        }
        hold(queues, Internals.method(QUEUE, "heapify"), pause);
    }

    private static void hold(List<Object> queues, Method reorder, Callable<Void> pause) throws Exception {
        if (queues.isEmpty()) {
            pause.call();
            return;
        }
        Object queue = queues.get(0);
        synchronized (queue) {
            hold(queues.subList(1, queues.size()), reorder, pause);
            long now = System.currentTimeMillis();
            for (TimerTask task : (TimerTask[]) TASKS.get(queue)) {
                long period = task == null ? 0 : PERIOD.getLong(task); // It is positive at a fixed rate.
                if (period > 0 && NEXT.getLong(task) < now) {
                    NEXT.setLong(task, now - (now - NEXT.getLong(task)) % period);
                }
            }
            reorder.invoke(queue);
            queue.notifyAll(); // Its thread waits on the monotonic clock for a time on the wall.
        }
    }
}
