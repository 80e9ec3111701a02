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
 * Sends entries to one run of {@code classfs helper store}. That process commits them when its input ends, even
 * if the JVM was killed. The Go package's stream.go describes the bytes.
 */
final class Batch {
    private static final int MAX_BYTES = 32 << 20;
    private static final long MAX_AGE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final long begun = System.nanoTime();
    private final Map<Registration, Integer> numbers = new IdentityHashMap<>();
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

    /** Returns when this JVM started, in clock ticks since boot. That is field 22, and field 2 may hold spaces. */
    private static long startTicks() throws IOException {
        String stat = Files.readString(Path.of("/proc/self/stat"), StandardCharsets.ISO_8859_1);
        return Long.parseLong(stat.substring(stat.lastIndexOf(')') + 2).split(" ")[22 - 3]);
    }

    void add(Registration registration, String entry, byte[] content) throws IOException {
        if (numbers.putIfAbsent(registration, numbers.size()) == null) {
            writeRegistration(registration);
        }
        out.writeByte('E');
        out.writeLong(numbers.get(registration));
        write(entry);
        out.writeLong(content.length);
        out.write(content);
        out.flush();
    }

    private void writeRegistration(Registration registration) throws IOException {
        out.writeByte('L');
        write(registration.name);
        write(registration.about);
        out.writeLong(registration.registeredMillis);
        out.writeLong(registration.classPath.size());
        for (Registration.FileStamp fileStamp : registration.classPath) {
            write(fileStamp.path);
            out.writeLong(fileStamp.inode);
            out.writeLong(fileStamp.ctimeMicros);
        }
    }

    private void write(String ascii) throws IOException {
        out.writeLong(ascii.length());
        out.writeBytes(ascii);
    }

    boolean isFull() {
        return out.size() >= MAX_BYTES || System.nanoTime() - begun >= MAX_AGE_NANOS;
    }

    /** Ends the input, and returns the process that now commits it. */
    Process end() {
        try {
            out.close();
        } catch (IOException e) {
            // The process has died, so these entries are lost.
        }
        return process;
    }
}
