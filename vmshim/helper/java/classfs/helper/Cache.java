package classfs.helper;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Represents a cache file that this JVM may use. The library never opens the file itself. */
final class Cache {
    private static final Map<Path, Cache> KNOWN = new HashMap<>();

    final Path file;
    final User user;
    private StoreQueue queue; // It is null until the first store.

    private Cache(Path file, User user) {
        this.file = file;
        this.user = user;
    }

    /** Returns the user's cache, by the rules of cache.Locate, or null. */
    static Cache own() {
        String spec = firstSet(System.getProperty("classfs.cache"), System.getenv("CLASSFS_CACHE"), "default");
        if (spec.contains("/") || spec.contains(".")) {
            return at(spec);
        }
        String systemd = System.getenv().getOrDefault("CACHE_DIRECTORY", "").split(":", -1)[0];
        String home = firstSet(System.getenv("HOME"));
        String folder = firstSet(systemd, System.getenv("XDG_CACHE_HOME"), home == null ? null : home + "/.cache");
        return folder == null ? null : at(folder + "/classfs/" + spec + ".cfs");
    }

    /** Returns the read-only cache below the user's, by the rules of cache.BasePath, or null. */
    static Cache base() {
        String path = firstSet(System.getenv("CLASSFS_BASE"), "/var/cache/classfs/base.cfs");
        return path.equals("off") ? null : at(path);
    }

    /** Returns null if the cache is missing, or not safe to run code from. */
    private static synchronized Cache at(String path) {
        try {
            Path file = Path.of(path).toRealPath();
            User user = new User();
            if (!user.trustsCache(file)) {
                return null;
            }
            KNOWN.putIfAbsent(file, new Cache(file, user));
            return KNOWN.get(file);
        } catch (IOException e) {
            return null;
        }
    }

    static String firstSet(String... values) {
        for (String value : values) {
            if (value != null && !value.isEmpty()) {
                return value;
            }
        }
        return null;
    }

    boolean isWritable() {
        return !Boolean.getBoolean("classfs.readonly") && Files.isWritable(file);
    }

    boolean store(Registration registration, String entry, byte[] content) {
        StoreQueue started = queue(true);
        return started != null && started.offer(registration, entry, content);
    }

    void flush() {
        StoreQueue started = queue(false);
        if (started != null) {
            started.flush();
        }
    }

    private synchronized StoreQueue queue(boolean start) {
        if (queue == null && start) {
            try {
                queue = StoreQueue.start(file);
            } catch (SecurityException | OutOfMemoryError e) {
                // No thread can be started, and the application must go on without one.
            }
        }
        return queue;
    }
}
