package classfs.crac;

import classfs.snapshot.Agent;

/** org.crac calls this class, by reflection, when org.crac.Core.Compat names this package. */
public final class Core {
    private static final Context GLOBAL = new Context();

    private Core() {}

    /** Returns the context of all resources. */
    public static Context getGlobalContext() {
        return GLOBAL;
    }

    /** Takes the snapshot, and returns in each process that is restored from it. */
    public static void checkpointRestore() throws CheckpointException, RestoreException {
        Agent.checkpointRestore();
    }
}
