package classfs.helper;

import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * One run of {@code classfs helper store}, which commits what it was sent when its input ends, even
 * if that is because the JVM was killed. The Go package's stream.go describes the bytes.
 */
final class Batch {
    private static final int RIPE_BYTES = 32 << 20;
    private static final long RIPE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final long begun = System.nanoTime();
    private final Map<Shelf, Integer> numbers = new IdentityHashMap<>();
    private final Process process;
    private final DataOutputStream out;

    Batch(Path cache) throws IOException {
        long started = startTicks();
        String log = Cache.firstSet(System.getenv("CLASSFS_LOG"));
        process = new ProcessBuilder(binary(), "helper", "store", cache.toString())
                .directory(new File("/"))
                .redirectOutput(Redirect.DISCARD)
                .redirectError(log == null ? Redirect.DISCARD : Redirect.appendTo(new File(log)))
                .start();
        out = new DataOutputStream(process.getOutputStream());
        out.writeBytes("classfs helper 1\n");
        out.writeLong(started);
    }

    /** Searches PATH itself, since the JDK would also run a "classfs" in the working folder. */
    private static String binary() throws IOException {
        String given = Cache.firstSet(System.getProperty("classfs.binary"));
        if (given != null) {
            return new File(given).getAbsolutePath();
        }
        for (String folder : System.getenv().getOrDefault("PATH", "").split(":")) {
            File file = new File(folder, "classfs");
            if (folder.startsWith("/") && file.isFile() && file.canExecute()) {
                return file.getPath();
            }
        }
        throw new IOException("classfs is not on PATH");
    }

    /** Returns when this JVM started, in clock ticks since boot: field 22, counted from after its name. */
    private static long startTicks() throws IOException {
        String stat = Files.readString(Path.of("/proc/self/stat"), StandardCharsets.ISO_8859_1);
        return Long.parseLong(stat.substring(stat.lastIndexOf(')') + 2).split(" ")[22 - 3]);
    }

    void add(Shelf shelf, String entry, byte[] content) throws IOException {
        if (numbers.putIfAbsent(shelf, numbers.size()) == null) {
            introduce(shelf);
        }
        out.writeByte('E');
        out.writeLong(numbers.get(shelf));
        write(entry);
        out.writeLong(content.length);
        out.write(content);
        out.flush();
    }

    private void introduce(Shelf shelf) throws IOException {
        out.writeByte('L');
        write(shelf.name);
        write(shelf.about);
        out.writeLong(shelf.registeredMillis);
        out.writeLong(shelf.classPath.size());
        for (Shelf.Sighting sighting : shelf.classPath) {
            write(sighting.path);
            out.writeLong(sighting.inode);
            out.writeLong(sighting.ctimeMicros);
        }
    }

    private void write(String ascii) throws IOException {
        out.writeLong(ascii.length());
        out.writeBytes(ascii);
    }

    boolean isRipe() {
        return out.size() >= RIPE_BYTES || System.nanoTime() - begun >= RIPE_NANOS;
    }

    /** Ends the input, and returns the process that now commits it. */
    Process end() {
        try {
            out.close();
        } catch (IOException e) {
            // The process has gone, and these entries with it.
        }
        return process;
    }
}
