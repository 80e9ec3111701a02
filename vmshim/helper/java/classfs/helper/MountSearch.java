package classfs.helper;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Searches the mounts for a loader's entries. It runs on its own thread, since a server may never answer. */
final class MountSearch implements Runnable {
    private static final long TIMEOUT_MILLIS = 2000;

    /** This search timed out. While it still hangs, no other search is started. */
    private static volatile Thread stuck;

    private final Cache cache;
    private final Registration registration;
    private volatile File found;

    private MountSearch(Cache cache, Registration registration) {
        this.cache = cache;
        this.registration = registration;
    }

    /** Returns the folder that holds the loader's entries as they are now, or null. */
    static File find(Cache cache, Registration registration) {
        if ("off".equals(System.getenv("CLASSFS_MOUNT")) || stuck != null && stuck.isAlive()) {
            return null;
        }
        MountSearch search = new MountSearch(cache, registration);
        Thread thread = daemon("classfs-find", search);
        try {
            thread.start();
            thread.join(TIMEOUT_MILLIS);
            if (thread.isAlive()) {
                stuck = thread;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (OutOfMemoryError e) {
            // No thread can be started, which counts as a miss.
        }
        return search.found;
    }

    /** Returns a thread that keeps neither the JVM nor the caller's context alive. */
    static Thread daemon(String name, Runnable work) {
        Thread thread = new Thread(null, work, name, 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(null);
        return thread;
    }

    /** Returns all of a file, or null. Unlike a channel, a stream works in an interrupted thread. */
    static byte[] read(File file) {
        try (InputStream in = new FileInputStream(file)) {
            return in.readAllBytes();
        } catch (IOException | SecurityException e) {
            return null;
        }
    }

    @Override
    public void run() {
        byte[] table = read(new File("/proc/self/mountinfo"));
        if (table == null) {
            return;
        }
        for (String row : new String(table, StandardCharsets.UTF_8).split("\n")) {
            try {
                if (found == null && row.contains(" - fuse.classfs ")) {
                    found = folderOn(List.of(row.split(" ")));
                }
            } catch (IOException | RuntimeException e) {
                // The mount is dead or closed to us, or the loader's entries are missing or stale.
            }
        }
    }

    /**
     * Searches the mount in a row of mountinfo: id parent major:minor root dir options tags... - type source
     * options.
     */
    private File folderOn(List<String> row) throws IOException {
        int dash = row.indexOf("-");
        if (!row.get(3).equals("/") || !unescape(row.get(dash + 2)).equals(cache.file.toString()) || !isTrusted(row.get(dash + 3))) {
            return null;
        }
        Path dir = Path.of(unescape(row.get(4)));
        if (!Files.getAttribute(dir, "unix:dev").equals(device(row.get(2)))) { // Another mount hides it.
            return null;
        }
        // Following the link makes the server check the class path. The folder that it leads to never changes.
        File folder = dir.resolve("classpaths/" + registration.name + "/classes").toRealPath().toFile();
        return Arrays.equals(read(new File(folder, "about")), registration.about.getBytes(StandardCharsets.US_ASCII)) ? folder : null;
    }

    /** Checks who made the mount, because any user can mount anything under any name. */
    private boolean isTrusted(String options) {
        for (String option : options.split(",")) {
            if (option.startsWith("user_id=")) {
                return cache.user.trustsUser(option.substring("user_id=".length()));
            }
        }
        return false;
    }

    /** Returns the number of a device with no disk behind it, whose major is 0. */
    private static Long device(String majorMinor) {
        long minor = Long.parseLong(majorMinor.substring("0:".length()));
        return minor & 0xff | (minor & ~0xff) << 12;
    }

    /** Undoes the kernel's octal escapes, such as \040 for a space. */
    private static String unescape(String field) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < field.length(); i++) {
            if (field.charAt(i) == '\\') {
                text.append((char) Integer.parseInt(field, i + 1, i + 4, 8));
                i += 3;
            } else {
                text.append(field.charAt(i));
            }
        }
        return text.toString();
    }
}
