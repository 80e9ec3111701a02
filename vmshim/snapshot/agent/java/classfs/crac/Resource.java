package classfs.crac;

/** Something of the application's that has to know of a snapshot. */
public interface Resource {
    /** Closes what cannot be in a snapshot. */
    void beforeCheckpoint(Context context) throws Exception;

    /** Opens it again, also after a snapshot that was refused. */
    void afterRestore(Context context) throws Exception;
}
