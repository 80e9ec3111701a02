package lib;

public class Library {
    public static String edition() {
        return "edition-0";
    }
}
