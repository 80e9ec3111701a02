import classfs.helper.Shared;
import classfs.helper.SharedClassHelper;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Calls the library as its arguments say. Each is a verb and its percent-encoded operands. */
public class Script {
    static Shared shared;
    static SharedClassHelper helper;

    public static void main(String[] steps) throws Exception {
        for (String step : steps) {
            run(step.split(" ", -1));
        }
    }

    static void run(String... words) throws Exception {
        String name = words.length > 1 ? URLDecoder.decode(words[1], StandardCharsets.UTF_8) : null;
        byte[] value = words.length > 2 ? words[2].getBytes(StandardCharsets.UTF_8) : null;
        switch (words[0]) {
            case "token": shared = Shared.byToken(name); break;
            case "url": shared = Shared.byClassPath(URI.create(words[1]).toURL()); break;
            case "path":
                List<Path> paths = new ArrayList<>();
                for (String path : name.split(":")) {
                    paths.add(Path.of(path));
                }
                shared = Shared.byClassPath(paths);
                break;
            case "partition": shared.partition(name); break;
            case "include": shared.include(name); break;
            case "exclude": shared.exclude(name); break;
            case "register": helper = shared.register(); break;
            case "store": helper.storeSharedClass(name, value); break;
            case "store-self": helper.storeSharedClass("Script", Script.class.getResourceAsStream("Script.class").readAllBytes()); break;
            case "store-zeros": System.out.println(helper.storeSharedClass(name, new byte[Integer.parseInt(words[2])])); break;
            case "put": helper.storeSharedData(name, value); break;
            case "find": show(helper.findSharedClass(name)); break;
            case "size": System.out.println(helper.findSharedClass(name).length); break;
            case "get": show(helper.findSharedData(name)); break;
            case "flush": helper.flush(); break;
            case "halt": Runtime.getRuntime().halt(0); break;
            case "store-at-exit":
                Runtime.getRuntime().addShutdownHook(new Thread(() -> helper.storeSharedClass(name, value)));
                break;
            case "pause": // until the input ends
                Files.createFile(Path.of("paused"));
                System.in.read();
                break;
            default: throw new IllegalArgumentException(words[0]);
        }
    }

    static void show(byte[] found) {
        System.out.println(found == null ? "miss" : new String(found, StandardCharsets.UTF_8));
    }
}
