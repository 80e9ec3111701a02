package classfs.crac;

/** A resource is a part of the application that has to know of a snapshot. */
public interface Resource {
    /** Closes what cannot be in a snapshot. */
    void beforeCheckpoint(Context context) throws Exception;

    /** Opens it again, also after a snapshot that was refused. */
    void afterRestore(Context context) throws Exception;
}
