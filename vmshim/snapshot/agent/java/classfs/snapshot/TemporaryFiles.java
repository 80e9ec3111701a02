package classfs.snapshot;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** This class handles the files of deleteOnExit. The first restore to end would take them from all the others. */
final class TemporaryFiles {
    private static final Class<?> HOOK = Internals.find("java.io.DeleteOnExitHook");

    @SuppressWarnings("unchecked")
    private static final Collection<String> TO_DELETE = (Collection<String>) Internals.get(Internals.field(HOOK, "files"), null);

    private TemporaryFiles() {}

    /**
     * Lets folders and files with content outlast the process, and returns all that were to go.
     * It deletes what is mapped, such as unpacked native code: CRIU then puts a copy in the image.
     */
    static List<String> keepAtExit() throws IOException {
        String maps = new String(Files.readAllBytes(Path.of("/proc/self/maps")));
        synchronized (HOOK) {
            List<String> all = new ArrayList<>(TO_DELETE);
            for (String path : all) {
                File file = new File(path).getCanonicalFile();
                if (maps.contains(" " + file + "\n")) {
                    file.delete();
                } else if (file.isDirectory() || file.length() > 0) { // An empty file may be a lock.
                    TO_DELETE.remove(path);
                }
            }
            return all;
        }
    }

    /** Undoes keepAtExit. The order counts: a folder must go after its files. */
    static void deleteAtExit(List<String> earlier) {
        synchronized (HOOK) {
            List<String> later = new ArrayList<>(TO_DELETE);
            TO_DELETE.clear();
            TO_DELETE.addAll(earlier);
            TO_DELETE.addAll(later);
        }
    }
}
