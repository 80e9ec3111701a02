package classfs.fatjar;

import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

/** Finds names among the URLs that the real launcher has worked out, and in their order. */
final class ClassPath {
    /** {@link #find} returns MISSING if no URL has a name, and UNKNOWN if only the real loader can tell. */
    static final int MISSING = 0, UNKNOWN = -1;

    final Index index;
    private final URLClassLoader loader;
    private final int length;

    /** The members are ordered by their numbers in the index. One that is not among the URLs is null. */
    private final Member[] members;

    /** Searches the URLs that the index does not cover, such as those of loader.path. It may be null. */
    private final URLClassLoader others;

    private static final class Member {
        final int position;
        final CodeSource source;
        volatile Manifest manifest;

        Member(int position, URL url) {
            this.position = position;
            source = new CodeSource(url, (CodeSigner[]) null); // Spring Boot gives no signers either.
        }
    }

    ClassPath(URLClassLoader loader, Path jar, Index index) {
        this.loader = loader;
        this.index = index;
        members = new Member[index.members.length];
        String path = jar.toFile().toURI().getRawPath();
        String classic = jar.toFile().toURI() + "!/", nested = "nested:" + path.replace("!", "%21") + "/!";
        Map<String, Integer> numbers = new HashMap<>();
        for (int i = 0; i < members.length; i++) {
            String name = index.members[i];
            numbers.put(nested + name + "!/", i);
            numbers.put(classic + (name.endsWith("/") ? name.substring(0, name.length() - 1) : name) + "!/", i);
        }
        URL[] urls = loader.getURLs();
        List<URL> uncovered = new ArrayList<>();
        for (int i = 0; i < urls.length; i++) {
            Integer number = urls[i].getProtocol().equals("jar") ? numbers.get(urls[i].getFile()) : null;
            if (number == null) {
                uncovered.add(urls[i]);
            } else if (members[number] == null) {
                members[number] = new Member(i, urls[i]);
            }
        }
        length = urls.length;
        others = uncovered.isEmpty() ? null : new URLClassLoader(uncovered.toArray(new URL[0]), null);
    }

    /** Reports whether the application has left the URLs alone. Some add to them by reflection. */
    boolean isCurrent() {
        return loader.getURLs().length == length;
    }

    /** Returns the entry that the real loader would find first, {@link #MISSING} or {@link #UNKNOWN}. */
    int find(String name) {
        if (!covers(name)) {
            return UNKNOWN;
        }
        int best = MISSING;
        for (int entry = index.first(name); entry != 0; entry = index.next(entry, name)) {
            if (member(entry) != null && (best == MISSING || member(entry).position < member(best).position)) {
                best = entry;
            }
        }
        return best != MISSING && index.kind(best) == Index.UNSURE ? UNKNOWN : best;
    }

    /** Returns the URLs of all entries with a name, or null if only the real loader can tell. */
    Enumeration<URL> findAll(String name) {
        if (!covers(name)) {
            return null;
        }
        Map<Integer, URL> urls = new TreeMap<>();
        for (int entry = index.first(name); entry != 0; entry = index.next(entry, name)) {
            if (index.kind(entry) == Index.UNSURE) {
                return null;
            }
            if (member(entry) != null) {
                urls.put(member(entry).position, url(entry, name));
            }
        }
        return Collections.enumeration(urls.values());
    }

    private boolean covers(String name) {
        return name != null && isPlain(name) && (others == null || others.findResource(name) == null);
    }

    /** Reports whether a name is the same in a URL: nothing in it is escaped, resolved or dropped. */
    private static boolean isPlain(String name) {
        char last = '/';
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            boolean isWord = c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '$' || c == '_' || c == '-';
            if (!isWord && (c != '.' && c != '/' || last == '.' || last == '/' && c == '/')) {
                return false;
            }
            last = c;
        }
        return last != '.' && !name.isEmpty();
    }

    private Member member(int entry) {
        return members[index.member(entry)];
    }

    CodeSource source(int entry) {
        return member(entry).source;
    }

    /** Returns the URL of an entry, which has Spring Boot's own handler. */
    URL url(int entry, String name) {
        try {
            return new URL(source(entry).getLocation(), name);
        } catch (MalformedURLException e) {
            throw new IllegalStateException(e); // The name is plain.
        }
    }

    /** Returns the entry with a name in the same member as another, or {@link #MISSING}. */
    int beside(int entry, String name) {
        int other = index.first(name);
        while (other != 0 && index.member(other) != index.member(entry)) {
            other = index.next(other, name);
        }
        return other;
    }

    /** Returns the manifest of an entry's member, or null if it has none. */
    Manifest manifest(int entry) throws IOException {
        Member member = member(entry);
        if (member.manifest == null) {
            member.manifest = readManifest(entry);
        }
        return member.manifest;
    }

    private Manifest readManifest(int entry) throws IOException {
        // Which manifest the classes folder has differs between versions of Spring Boot.
        if (!index.members[index.member(entry)].endsWith("/")) {
            int manifest = beside(entry, JarFile.MANIFEST_NAME);
            InputStream in = manifest == MISSING ? null : index.stream(manifest);
            if (manifest == MISSING || in != null) {
                return in == null ? null : new Manifest(in);
            }
        }
        return ((JarURLConnection) source(entry).getLocation().openConnection()).getJarFile().getManifest();
    }
}
