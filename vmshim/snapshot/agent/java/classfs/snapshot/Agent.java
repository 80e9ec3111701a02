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

/** The agent prepares the JVM for a snapshot, and resumes it after one. */
public final class Agent {
    private static final BlockingQueue<List<byte[]>> RESULT = new ArrayBlockingQueue<>(1);
    private static Channel channel;

    private Agent() {}

    /** Runs before the application does. */
    public static void start(Instrumentation jvm) throws Exception {
        Internals.open(jvm);
        channel = new Channel();
        Patches patches = new Patches();
        Randoms.watch(patches);
        Environment.watch(patches);
        NetworkCaches.watch(patches);
        patches.apply(jvm);
        Thread listener = new Thread(Agent::listen, "classfs-listener");
        listener.setDaemon(true);
        listener.start();
    }

    private static void listen() {
        try {
            List<byte[]> command;
            while (Channel.is(command = channel.receive(), "checkpoint")) {
                Thread worker = new Thread(Agent::checkpointOnCommand, "classfs-snapshot");
                worker.setDaemon(false); // The resources may stop all the threads that keep the JVM alive.
                worker.start();
            }
            RESULT.add(command);
        } catch (IOException e) {
            Runtime.getRuntime().halt(1); // classfs is gone, and the kernel is about to end this process.
        }
    }

    private static void checkpointOnCommand() {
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
                checkpoint();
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
            channel.send("resumed", List.of(cause.getClass().getName())); // Its message may hold secrets.
            throw refused;
        }
        channel.send("resumed", List.of());
        if (failed.getSuppressed().length > 0) {
            throw failed;
        }
    }

    private static void checkpoint() throws Exception {
        // These first calls load and link what each restore would otherwise need while the barrier is closed.
        Randoms.renew();
        Environment.change(List.of());
        List<String> temporary = TemporaryFiles.keepAtExit();
        NetworkCaches.clear();
        NetworkCaches.dropTicketKeys();
        List<String> report = new ArrayList<>(List.of(Memory.trim()));
        RestoreBarrier.close();
        try {
            Timers.holdDuring(() -> {
                report.addAll(Environment.stopWatching());
                channel.send("prepared", report);
                List<byte[]> result = RESULT.take();
                if (Channel.is(result, "refused")) {
                    TemporaryFiles.deleteAtExit(temporary);
                    throw new Refusal(new String(result.get(1)));
                }
                Randoms.renew();
                NetworkCaches.dropTicketKeys(); // A late handshake may have made one.
                Environment.change(result.subList(1, result.size()));
                return null;
            });
        } finally {
            Randoms.stopWatching();
            NetworkCaches.stopWatching();
            RestoreBarrier.open();
        }
    }

    private static final class Refusal extends Exception {
        private static final long serialVersionUID = 1;

        Refusal(String why) {
            super(why);
        }
    }
}
