package classfs.fatjar;

/**
 * Shadows a fat jar's launcher, so that classfs runs first. classfs renames a copy of this class to the
 * launcher's name and puts it on the boot class path.
 */
public final class Shadow {
    private Shadow() {}

    public static void main(String[] args) throws Throwable {
        Launcher.run(Shadow.class.getName(), args);
    }
}
