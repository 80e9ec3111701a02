package lib;

/** A class that only some checks load. */
public class Extra {
    public static String state() {
        return "pristine";
    }
}
