package check;

public class Fail {
    public static void run() {
        throw new IllegalStateException("as asked");
    }
}
