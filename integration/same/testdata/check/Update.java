package check;

import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;

/** Replaces the application's jar with update.jar, and runs that with this JVM's options. */
public class Update {
    public static void run() throws Exception {
        restart("-jar", System.getProperty("java.class.path"));
    }

    static void restart(String... args) throws Exception {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.removeIf(option -> option.contains("jvm.log"));
        command.addAll(List.of(args));
        Files.copy(Path.of("update.jar"), Path.of("new.jar"));
        Files.move(Path.of("new.jar"), Path.of(System.getProperty("java.class.path")), StandardCopyOption.REPLACE_EXISTING);
        new ProcessBuilder(command).inheritIO().start().waitFor();
    }
}
