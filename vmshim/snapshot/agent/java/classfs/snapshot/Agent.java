package classfs.snapshot;

import classfs.crac.CheckpointException;
import classfs.crac.Context;
import classfs.crac.Core;
import classfs.crac.Resource;
import classfs.crac.RestoreException;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** Brings the JVM to rest for a snapshot, and back to life after one. */
public final class Agent {
    private static final BlockingQueue<List<byte[]>> VERDICT = new ArrayBlockingQueue<>(1);
    private static Line line;

    private Agent() {}

    /** Runs before the application does. */
    public static void start(Instrumentation jvm) throws Exception {
        Internals.open(jvm);
        line = new Line();
        Patches patches = new Patches();
        Randoms.watch(patches);
        Environment.watch(patches);
        patches.apply(jvm);
        Thread listener = new Thread(Agent::listen, "classfs-listener");
        listener.setDaemon(true);
        listener.start();
    }

    private static void listen() {
        try {
            List<byte[]> order;
            while (Line.is(order = line.receive(), "rest")) {
                Thread worker = new Thread(Agent::restOnOrder, "classfs-snapshot");
                worker.setDaemon(false); // the resources may stop all the threads that keep the JVM alive
                worker.start();
            }
            VERDICT.add(order);
        } catch (IOException e) {
            Runtime.getRuntime().halt(1); // classfs is gone, and the kernel is about to end this process
        }
    }

    private static void restOnOrder() {
        try {
            checkpointRestore();
        } catch (CheckpointException e) {
            // classfs knows, and says why.
        } catch (RestoreException e) {
            // Nobody is there to catch it, and half an application is worse than none.
            e.printStackTrace();
            System.exit(1);
        }
    }

    /** Runs the resources on the calling thread, which may hold locks that they need. */
    public static void checkpointRestore() throws CheckpointException, RestoreException {
        Context context = Core.getGlobalContext();
        CheckpointException refused = new CheckpointException();
        List<Resource> resources = context.close();
        if (resources == null) {
            refused.addSuppressed(new IllegalStateException("classfs takes one snapshot of a process"));
            throw refused;
        }
        for (int i = resources.size() - 1; i >= 0; i--) {
            try {
                resources.get(i).beforeCheckpoint(context);
            } catch (Throwable e) {
                refused.addSuppressed(e);
            }
        }
        if (refused.getSuppressed().length == 0) {
            try {
                rest();
            } catch (Throwable e) {
                refused.addSuppressed(e);
            }
        }
        RestoreException failed = new RestoreException();
        Exception outcome = refused.getSuppressed().length > 0 ? refused : failed;
        for (Resource resource : resources) {
            try {
                resource.afterRestore(context);
            } catch (Throwable e) {
                outcome.addSuppressed(e);
            }
        }
        if (outcome == refused) {
            Throwable cause = refused.getSuppressed()[0];
            if (!(cause instanceof Refusal)) {
                cause.printStackTrace();
            }
            line.send("awake", List.of(cause.getClass().getName())); // its message may hold secrets
            throw refused;
        }
        line.send("awake", List.of());
        if (failed.getSuppressed().length > 0) {
            throw failed;
        }
    }

    private static void rest() throws Exception {
        // The rehearsal loads and links what would else be needed behind the gate, and at each restore.
        Randoms.renew();
        Environment.change(List.of());
        List<String> temporary = TemporaryFiles.spare();
        Memory.trim();
        Gate.close();
        try {
            Timers.holdDuring(() -> {
                line.send("resting", new ArrayList<>(Environment.stopWatching()));
                List<byte[]> verdict = VERDICT.take();
                if (Line.is(verdict, "refused")) {
                    TemporaryFiles.doom(temporary);
                    throw new Refusal(new String(verdict.get(1)));
                }
                Randoms.renew();
                Environment.change(verdict.subList(1, verdict.size()));
                return null;
            });
        } finally {
            Randoms.stopWatching();
            Gate.open();
        }
    }

    private static final class Refusal extends Exception {
        private static final long serialVersionUID = 1;

        Refusal(String why) {
            super(why);
        }
    }
}
