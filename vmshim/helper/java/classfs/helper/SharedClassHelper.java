package classfs.helper;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Finds and stores one loader's classes and data; see {@link Shared}. It finds what the cache held
 * when the loader registered, so a loader stays on one version of its classes.
 *
 * <p>It is safe for concurrent use, needs no closing and prints nothing. Trouble with the cache is
 * a miss, never an exception.
 */
public final class SharedClassHelper {
    private final Filter filter;
    private final Filter usersFilter;
    private final Registration registration;
    private final List<File> folders = new ArrayList<>(); // The user's cache comes before the base.
    private final Cache writable; // It is null if nothing can be stored.
    private final Map<String, byte[]> ownData = new ConcurrentHashMap<>();

    SharedClassHelper(Filter filter, Registration registration) {
        this.filter = filter;
        this.usersFilter = Filter.fromEnvironment();
        this.registration = registration;
        Cache own = Cache.own();
        this.writable = own != null && own.isWritable() ? own : null;
        for (Cache cache : new Cache[] {own, Cache.base()}) {
            File folder = cache == null ? null : MountSearch.find(cache, registration);
            if (folder != null) {
                folders.add(folder);
            }
        }
    }

    /** Makes a helper that shares nothing. */
    SharedClassHelper(Filter filter) {
        this.filter = filter;
        this.usersFilter = filter;
        this.registration = null;
        this.writable = null;
    }

    /** Returns the stored bytes of a class, such as {@code com.acme.Foo$Bar}, or null. */
    public byte[] findSharedClass(String name) {
        return find(classEntry(name));
    }

    /**
     * Copies the bytes of a class and stores them in the background. Store only bytes that any JVM
     * in the same partition would have made.
     *
     * @return whether they are on their way to the cache, which may yet refuse them
     */
    public boolean storeSharedClass(String name, byte[] bytes) {
        return store(classEntry(name), bytes.clone());
    }

    /** Returns the data that is stored under a key, or that this helper last stored there, or null. */
    public byte[] findSharedData(String key) {
        byte[] own = ownData.get(key);
        return own != null ? own.clone() : find(Registration.entry("data", key));
    }

    /**
     * Copies data and stores it in the background, in the place of any under that key. Filters do
     * not apply to data.
     *
     * @return whether it is on its way to the cache, which may yet refuse it
     */
    public boolean storeSharedData(String key, byte[] data) {
        byte[] copy = data.clone();
        synchronized (ownData) { // The cache and the map must agree on which value came last.
            boolean taken = store(Registration.entry("data", key), copy);
            if (taken) {
                ownData.put(key, copy);
            }
            return taken;
        }
    }

    /**
     * Waits until the cache has taken or refused all that was stored so far, for at most a minute.
     * There is no need to call it before the JVM exits.
     */
    public void flush() {
        if (writable != null) {
            writable.flush();
        }
    }

    private String classEntry(String name) {
        String dotted = name.replace('/', '.');
        return filter.admits(dotted) && usersFilter.admits(dotted) ? Registration.entry("class", dotted) : null;
    }

    private byte[] find(String entry) {
        for (File folder : folders) {
            byte[] content = entry == null ? null : MountSearch.read(new File(folder, entry));
            if (content != null) {
                return content;
            }
        }
        return null;
    }

    private boolean store(String entry, byte[] content) {
        return writable != null && entry != null && writable.store(registration, entry, content);
    }
}
