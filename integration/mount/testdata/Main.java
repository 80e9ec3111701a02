package app;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/**
 * Says hello. Given a file, it maps that and stays: for each number N on its input it loads class
 * CN and prints its name, and the first byte of the file's Nth stripe.
 */
public class Main implements Runnable {
    private static final int STRIPE = 128 << 10;

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            new Main().run();
            return;
        }
        FileChannel file = FileChannel.open(Path.of(args[0]));
        ByteBuffer stripes = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size());
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        new Main().run();
        for (String n; (n = in.readLine()) != null; ) {
            System.out.println(Class.forName("app.C" + n).getName() + " " + stripes.get(Integer.parseInt(n) * STRIPE));
        }
    }

    @Override
    public void run() {
        System.out.println("hello");
    }
}
