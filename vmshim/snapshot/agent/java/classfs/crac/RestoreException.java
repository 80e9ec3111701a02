package classfs.crac;

/** A resource failed after a restore. The suppressed exceptions say why. */
public final class RestoreException extends Exception {
    private static final long serialVersionUID = 1;
}
