package classfs.helper;

import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Registers a class loader with the classfs cache, so that what it generates or transforms in one
 * JVM is there for the next.
 *
 * <pre>{@code
 * SharedClassHelper shared = Shared.byClassPath(urls).partition("tracing-2").include("com.acme.*").register();
 *
 * byte[] bytes = shared.findSharedClass(name);
 * if (bytes == null) {
 *     bytes = transform(read(name));
 *     shared.storeSharedClass(name, bytes);
 * }
 * return defineClass(name, bytes, 0, bytes.length);
 * }</pre>
 *
 * Loaders share entries if they agree on the class path or token, on their own partition and the
 * JVM's, and on the Java release.
 */
public final class Shared {
    private final List<Path> classPath; // It is null if classfs cannot watch the class path.
    private final String token;
    private final List<String> includes = new ArrayList<>();
    private final List<String> excludes = new ArrayList<>();
    private String partition = "";

    private Shared(List<Path> classPath, String token) {
        this.classPath = classPath;
        this.token = token;
    }

    /**
     * Shares what is made from these jars and folders, until one of them changes. Register before
     * the loader opens any of them.
     */
    public static Shared byClassPath(List<Path> classPath) {
        return new Shared(classPath.isEmpty() ? null : List.copyOf(classPath), null);
    }

    /** Works like {@link #byClassPath(List)}. Nothing is shared unless all are {@code file:} URLs. */
    public static Shared byClassPath(URL... classPath) {
        List<Path> paths = new ArrayList<>();
        for (URL url : classPath) {
            try {
                if (!url.getProtocol().equals("file")) {
                    return new Shared(null, null);
                }
                paths.add(Path.of(url.toURI()));
            } catch (URISyntaxException | IllegalArgumentException e) {
                return new Shared(null, null);
            }
        }
        return byClassPath(paths);
    }

    /**
     * Shares classes that are made from no file. They never go stale, so the token must change whenever they
     * would.
     */
    public static Shared byToken(String token) {
        return new Shared(List.of(), Objects.requireNonNull(token));
    }

    /** Names the way in which this loader modifies classes, to keep them from all other loaders. */
    public Shared partition(String name) {
        partition = Objects.requireNonNull(name);
        return this;
    }

    /** Shares only classes that match a pattern, such as {@code com.acme.*}. */
    public Shared include(String... patterns) {
        includes.addAll(List.of(patterns));
        return this;
    }

    /** Shares no class that matches a pattern, even if it is included. */
    public Shared exclude(String... patterns) {
        excludes.addAll(List.of(patterns));
        return this;
    }

    /** Returns the loader's helper. Where there is no usable cache, it finds and stores nothing. */
    public SharedClassHelper register() {
        Filter filter = new Filter(includes, excludes);
        try {
            if (classPath != null && !Boolean.getBoolean("classfs.disabled")) {
                return new SharedClassHelper(filter, new Registration(classPath, token, partition));
            }
        } catch (RuntimeException e) {
            // A security manager may have refused, or a path may not be on a local filesystem.
        }
        return new SharedClassHelper(filter);
    }
}
