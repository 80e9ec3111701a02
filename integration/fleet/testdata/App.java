package app;

import java.net.ServerSocket;
import java.nio.file.*;

/** Says what it runs from. Then it serves, if it has a port and no arguments. */
public class App {
    public static void main(String[] args) throws Exception {
        String archive = "none none";
        for (String line : Files.readAllLines(Paths.get("/proc/self/maps"))) {
            String[] words = line.split(" +");
            if (line.contains("/aot/")) archive = words[5] + " " + words[3] + "/" + words[4];
        }
        System.out.println(lib.Library.name() + " version-1 " + archive + " " + lib.Library.source() + " " + Files.readSymbolicLink(Paths.get("/proc/self"))
                + " " + Files.readAllLines(Paths.get("/proc/self/io")).get(0).split(" ")[1]);
        if (System.getenv("RUNS") != null) {
            Files.write(Paths.get(System.getenv("RUNS")), new byte[] {'.'}, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        }
        if (System.getenv("SERVER_PORT") != null && args.length == 0) {
            try (ServerSocket server = new ServerSocket(Integer.parseInt(System.getenv("SERVER_PORT")), 1, java.net.InetAddress.getLoopbackAddress())) {
                while (true) server.accept().close();
            }
        }
    }
}
