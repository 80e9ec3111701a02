package check;

public class Echo {
    public static void run() throws Exception {
        System.in.transferTo(System.out);
        System.out.flush();
    }
}
