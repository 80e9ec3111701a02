package classfs.helper;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.GroupPrincipal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Decides whose bytecode may be run, given the user that this JVM runs as. */
final class User {
    private static final int OTHERS_WRITE = 0002;
    private static final int GROUP_WRITES = 0020;
    private static final int STICKY = 01000;
    private static final int SHARED_MARK = 040000 | 02000 | GROUP_WRITES; // It is a setgid folder.

    private final String uid;
    private final String gid;
    private final List<String> groups = new ArrayList<>();

    User() throws IOException {
        String status;
        try (InputStream in = new FileInputStream("/proc/self/status")) {
            status = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
        uid = field(status, "Uid").split("\t")[1]; // The second number is the effective id.
        gid = field(status, "Gid").split("\t")[1];
        groups.add(gid);
        groups.addAll(List.of(field(status, "Groups").split(" ")));
    }

    private static String field(String status, String name) {
        int start = status.indexOf("\n" + name + ":\t") + name.length() + 3;
        return status.substring(start, status.indexOf('\n', start));
    }

    boolean trustsUser(String id) {
        return id.equals(uid) || id.equals("0");
    }

    /**
     * Reports whether only this user, root or a group that the cache was shared with could have
     * written it, by the rules of the Go package sidecar.
     */
    boolean trustsCache(Path cache) throws IOException {
        String sharedGroup = sharedGroup(Path.of(cache + ".d"));
        for (Path path = cache; path != null; path = path.getParent()) {
            Stat stat = new Stat(path);
            boolean shared = stat.gid.equals(sharedGroup);
            if (!shared && !trustsUser(stat.uid)) {
                return false;
            }
            if (path != cache && stat.has(STICKY)) { // As in /tmp, others cannot replace our entries.
                continue;
            }
            if (stat.has(OTHERS_WRITE) || stat.has(GROUP_WRITES) && !shared && !isOwnGroup(path, stat)) {
                return false;
            }
        }
        return true;
    }

    private String sharedGroup(Path sidecar) {
        try {
            Stat stat = new Stat(sidecar);
            return stat.has(SHARED_MARK) && (groups.contains(stat.gid) || stat.uid.equals(uid)) ? stat.gid : null;
        } catch (IOException e) {
            return null;
        }
    }

    /** Reports whether a file's group is this user's private group, which many systems create. */
    private boolean isOwnGroup(Path path, Stat stat) throws IOException {
        return stat.gid.equals(gid)
                && ((GroupPrincipal) Files.getAttribute(path, "posix:group")).getName().equals(System.getProperty("user.name"));
    }

    private static final class Stat {
        final String uid;
        final String gid;
        final int mode;

        Stat(Path path) throws IOException {
            Map<String, Object> stat = Files.readAttributes(path, "unix:uid,gid,mode", LinkOption.NOFOLLOW_LINKS);
            uid = Integer.toUnsignedString((Integer) stat.get("uid"));
            gid = Integer.toUnsignedString((Integer) stat.get("gid"));
            mode = (Integer) stat.get("mode");
        }

        boolean has(int bits) {
            return (mode & bits) == bits;
        }
    }
}
