package classfs.crac;

/** No snapshot was taken. The suppressed exceptions say why. */
public final class CheckpointException extends Exception {
    private static final long serialVersionUID = 1;
}
