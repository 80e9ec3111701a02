package app;

import java.io.*;
import java.net.*;
import java.nio.file.*;

/** Says its version and which cached archive it has mapped, then obeys its arguments in turn. */
public class AppA {
    public static void main(String[] args) throws Exception {
        System.out.println("version-1 " + archive());
        for (String arg : args) {
            String[] word = arg.split("=", 2);
            switch (word[0]) {
                case "mark": Files.write(Paths.get("runs"), new byte[1], StandardOpenOption.CREATE, StandardOpenOption.APPEND); break;
                case "say": System.out.println(word[1]); break;
                case "pause": System.in.read(); break;
                case "echo": for (int b; (b = System.in.read()) >= 0; ) System.out.write(b); System.out.flush(); break;
                case "late": System.out.println(lib.Late.version()); break;
                case "work": work(); break;
                case "hook": Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("bye"))); break;
                case "sleep": Thread.sleep(Long.MAX_VALUE); break;
                case "serve": serve(Integer.parseInt(word[1])); break;
                case "exit": System.exit(Integer.parseInt(word[1]));
            }
        }
    }

    public static void premain(String options) throws Exception {
        Files.write(Paths.get(options), new byte[1], StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }

    static String archive() throws IOException {
        for (String line : Files.readAllLines(Paths.get("/proc/self/maps")))
            if (line.contains("/aot/")) return line.substring(line.indexOf('/'));
        return "none";
    }

    /** Loads some hundreds of classes. */
    static void work() throws Exception {
        javax.xml.parsers.DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(new ByteArrayInputStream("<a/>".getBytes()));
    }

    static void serve(int port) throws IOException {
        try (ServerSocket server = new ServerSocket(port, 8, InetAddress.getLoopbackAddress())) {
            while (true) {
                try (Socket client = server.accept()) {
                    client.getInputStream().read(new byte[4096]);
                    client.getOutputStream().write("HTTP/1.0 200 OK\r\n\r\n".getBytes());
                } catch (IOException hungUp) {
                    continue;
                }
            }
        }
    }
}
