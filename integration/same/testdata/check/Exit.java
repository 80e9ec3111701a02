package check;

public class Exit {
    public static void run() {
        System.err.println("leaving");
        System.exit(42);
    }
}
