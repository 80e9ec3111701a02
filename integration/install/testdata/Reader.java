import java.io.BufferedReader;
import java.io.InputStreamReader;

/** Says hello, and then prints the resource that each line of its input names. */
public class Reader {
    public static void main(String[] args) throws Exception {
        System.out.println("hello");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String name; (name = in.readLine()) != null; ) {
            System.out.println(new String(Reader.class.getResourceAsStream(name).readAllBytes()));
        }
    }
}
