package lib;

public class Library {
    public static String name() {
        return "library-1";
    }

    public static String source() {
        return Library.class.getProtectionDomain().getCodeSource().getLocation().getPath();
    }
}
