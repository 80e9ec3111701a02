package classfs.fatjar;

import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.security.CodeSource;

/** Lists the fat jar's classes as they load, which HotSpot's own list leaves out. */
final class Recorder {
    /** It is null if this run does not record, or no longer can. */
    private volatile FileOutputStream out;

    Recorder(String file) {
        try {
            out = file == null ? null : new FileOutputStream(file, true);
        } catch (IOException e) {
            out = null;
        }
    }

    /** Writes a class's name or, unless it is in the index, its line as in -Xlog:class+load. */
    void add(Class<?> c, boolean isIndexed) {
        FileOutputStream file = out;
        if (file == null) {
            return;
        }
        CodeSource source = isIndexed ? null : c.getProtectionDomain().getCodeSource();
        String line = source == null ? c.getName().replace('.', '/') : c.getName() + " source: " + source.getLocation();
        try {
            file.write(line.concat("\n").getBytes(StandardCharsets.UTF_8));
        } catch (IOException diskIsFull) {
            out = null;
        }
    }
}
