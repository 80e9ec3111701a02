package classfs.builder;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * An agent that tests an archive. HotSpot must show an agent the file of each archived class that it
 * loads, and crashes where there is none. No class is initialised, so no application's code runs.
 */
public final class LoadAll implements ClassFileTransformer {
    private LoadAll() {}

    /**
     * The file {@code names} lists the classes, a line each. The index of the one that is being loaded
     * is kept in a mapped file beside it, which outlasts a crash.
     */
    public static void premain(String names, Instrumentation instrumentation) throws IOException {
        ByteBuffer progress;
        try (RandomAccessFile file = new RandomAccessFile(names + ".at", "rw")) {
            progress = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, Integer.BYTES);
        }
        instrumentation.addTransformer(new LoadAll());
        int index = 0;
        for (String name : Files.readAllLines(Path.of(names))) {
            progress.putInt(0, index++);
            try {
                Class.forName(name.replace('/', '.'), false, ClassLoader.getSystemClassLoader());
            } catch (ClassNotFoundException | LinkageError | SecurityException e) {
                // The application would get the same without an archive.
            }
        }
    }
}
