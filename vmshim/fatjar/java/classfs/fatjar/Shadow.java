package classfs.fatjar;

/**
 * The template of the class that the JVM finds in the place of a fat jar's launcher. classfs gives
 * it the launcher's name and puts it on the boot class path.
 */
public final class Shadow {
    private Shadow() {}

    public static void main(String[] args) throws Throwable {
        Launcher.run(Shadow.class.getName(), args);
    }
}
