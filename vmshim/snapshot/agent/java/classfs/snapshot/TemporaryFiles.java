package classfs.snapshot;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** The files that are to go at exit. The first restore to end would take them from all the others. */
final class TemporaryFiles {
    private static final Class<?> HOOK = Internals.find("java.io.DeleteOnExitHook");

    @SuppressWarnings("unchecked")
    private static final Collection<String> DOOMED = (Collection<String>) Internals.get(Internals.field(HOOK, "files"), null);

    private TemporaryFiles() {}

    /**
     * Lets folders and files with content outlast the process, and returns all that were to go.
     * It deletes what is mapped, such as unpacked native code: CRIU then puts a copy in the image.
     */
    static List<String> spare() throws IOException {
        String maps = new String(Files.readAllBytes(Path.of("/proc/self/maps")));
        synchronized (HOOK) {
            List<String> all = new ArrayList<>(DOOMED);
            for (String path : all) {
                File file = new File(path).getCanonicalFile();
                if (maps.contains(" " + file + "\n")) {
                    file.delete();
                } else if (file.isDirectory() || file.length() > 0) { // an empty file may be a lock
                    DOOMED.remove(path);
                }
            }
            return all;
        }
    }

    /** Undoes spare. The order counts: a folder must go after its files. */
    static void doom(List<String> earlier) {
        synchronized (HOOK) {
            List<String> later = new ArrayList<>(DOOMED);
            DOOMED.clear();
            DOOMED.addAll(earlier);
            DOOMED.addAll(later);
        }
    }
}
