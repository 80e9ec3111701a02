package classfs.helper;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Names the derived classpath that holds a loader's entries, and records its files at registration. */
final class Registration {
    /** The mount can serve no longer file name. */
    private static final int MAX_NAME = 1024;

    /** Identifies a jar or folder of the class path. The numbers are zero if it is missing. */
    static final class FileStamp {
        final String path; // It is percent-encoded, so that any bytes survive.
        long inode;
        long ctimeMicros;

        FileStamp(Path file) {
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
    final List<FileStamp> classPath = new ArrayList<>();
    /** This ASCII text holds everything that loaders must agree on in order to share. */
    final String about;
    /**
     * The name is a weak hash of {@code about}, since initialising SHA-256 costs more than loading many
     * classes. Two loaders whose names collide only evict each other, because readers and writers compare
     * {@code about}.
     */
    final String name;

    Registration(List<Path> files, String token, String partition) {
        StringBuilder text = new StringBuilder()
                .append("java ").append(escape(System.getProperty("java.specification.version")))
                .append("\njvm-partition ").append(escape(System.getProperty("classfs.partition", "")))
                .append("\nloader-partition ").append(escape(partition)).append('\n');
        if (token != null) {
            text.append("token ").append(escape(token)).append('\n');
        }
        for (Path file : files) {
            FileStamp fileStamp = new FileStamp(file);
            classPath.add(fileStamp);
            text.append("path ").append(fileStamp.path).append('\n');
        }
        about = text.toString();
        name = "loader-" + Long.toHexString(fnv1a(about));
    }

    /**
     * Returns the path of a class or of data below the loader's folder, or null if its name is too long. The
     * path never ends in ".class", so no other loader can load it by accident.
     */
    static String entry(String kind, String name) {
        String file = escape(name) + ".bin";
        return file.length() > MAX_NAME ? null : kind + "/" + file;
    }

    /** Escapes all but the characters that a JVM can use in a file name under any locale. */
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
