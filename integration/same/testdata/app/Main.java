package app;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URL;
import java.util.Arrays;
import java.util.Collections;
import java.util.zip.Adler32;
import lib.Library;

/** Says which code and resources it got, then runs each argument that names a check. */
public class Main {
    public static void main(String[] args) throws Exception {
        new Adler32(); // a class of the JDK that its own archive lacks
        System.out.println("main is edition-0");
        System.out.println("library is " + Library.edition());
        System.out.println(Arrays.toString(args) + " in " + System.getProperty("user.dir"));
        System.out.println("greeting " + System.getProperty("greeting"));
        list("who.txt");
        for (String arg : args) {
            if (arg.startsWith("check.") || arg.startsWith("app.")) {
                Class.forName(arg).getMethod("run").invoke(null);
            }
        }
    }

    /** Prints the first line of every resource with this name, in order. */
    public static void list(String name) throws Exception {
        StringBuilder line = new StringBuilder(name).append(':');
        for (URL url : Collections.list(Main.class.getClassLoader().getResources(name))) {
            try (BufferedReader in = new BufferedReader(new InputStreamReader(url.openStream(), "UTF-8"))) {
                line.append(' ').append(in.readLine());
            }
        }
        System.out.println(line);
    }
}
