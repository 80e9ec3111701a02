package lib;

/** Lies in a library of its own, which is opened only when the application asks for it. */
public class Late {
    public static String version() { return "version-1"; }
}
