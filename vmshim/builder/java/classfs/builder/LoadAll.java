package classfs.builder;

import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * An agent that tests an archive. HotSpot must show an agent the file of each archived class that it
 * loads, and crashes where there is none. No class is initialised, so no application's code runs.
 */
public final class LoadAll implements ClassFileTransformer {
    private LoadAll() {}

    /** The file {@code names} lists the classes, a line each. */
    public static void premain(String names, Instrumentation instrumentation) throws IOException {
        instrumentation.addTransformer(new LoadAll());
        for (String name : Files.readAllLines(Path.of(names))) {
            try {
                Class.forName(name.replace('/', '.'), false, ClassLoader.getSystemClassLoader());
            } catch (ClassNotFoundException | LinkageError | SecurityException e) {
                // The application would get the same without an archive.
            }
        }
    }
}
