package classfs.helper;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The derived classpath that holds a loader's entries, and its files as they were at registration. */
final class Shelf {
    /** The longest file name that the mount can serve. */
    private static final int MAX_NAME = 1024;

    /** A jar or folder of the class path. The numbers are zero if it is missing. */
    static final class Sighting {
        final String path; // percent-encoded, so that any bytes survive
        long inode;
        long ctimeMicros;

        Sighting(Path file) {
            path = file.toUri().getRawPath();
            try {
                Map<String, Object> stamp = Files.readAttributes(file, "unix:ino,ctime");
                inode = (Long) stamp.get("ino");
                ctimeMicros = ((FileTime) stamp.get("ctime")).to(TimeUnit.MICROSECONDS);
            } catch (IOException e) {
                // A class path may name what does not exist.
            }
        }
    }

    final long registeredMillis = System.currentTimeMillis();
    final List<Sighting> classPath = new ArrayList<>();
    /** All that loaders must agree on in order to share, in ASCII. */
    final String about;
    /**
     * A weak hash of about, since starting SHA-256 would cost every JVM more than many classes do.
     * Two that collide evict each other, because both sides compare about itself.
     */
    final String name;

    Shelf(List<Path> files, String token, String partition) {
        StringBuilder text = new StringBuilder()
                .append("java ").append(escape(System.getProperty("java.specification.version")))
                .append("\njvm-partition ").append(escape(System.getProperty("classfs.partition", "")))
                .append("\nloader-partition ").append(escape(partition)).append('\n');
        if (token != null) {
            text.append("token ").append(escape(token)).append('\n');
        }
        for (Path file : files) {
            Sighting sighting = new Sighting(file);
            classPath.add(sighting);
            text.append("path ").append(sighting.path).append('\n');
        }
        about = text.toString();
        name = "loader-" + Long.toHexString(fnv1a(about));
    }

    /**
     * Returns the path of a class or of data below the shelf's folder, or null if its name is too
     * long. It never ends in ".class", so no other loader can come upon it.
     */
    static String entry(String kind, String name) {
        String file = escape(name) + ".bin";
        return file.length() > MAX_NAME ? null : kind + "/" + file;
    }

    /** Keeps to characters that a JVM can use in a file name under any locale. */
    private static String escape(String text) {
        StringBuilder escaped = new StringBuilder();
        for (char c : text.toCharArray()) {
            if (c < 128 && Character.isLetterOrDigit(c) || "._-$".indexOf(c) >= 0) {
                escaped.append(c);
            } else {
                escaped.append('%').append(Integer.toHexString(0x10000 | c), 1, 5);
            }
        }
        return escaped.toString();
    }

    private static long fnv1a(String text) {
        long hash = 0xcbf29ce484222325L;
        for (char c : text.toCharArray()) {
            hash = (hash ^ c) * 0x100000001b3L;
        }
        return hash;
    }
}
