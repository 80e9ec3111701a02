package agent;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;

/** Changes one word in the library, and adds a byte to the given file each time that it starts. */
public class Rewriter implements ClassFileTransformer {
    public static void premain(String tally, Instrumentation instrumentation) throws Exception {
        Files.write(Path.of(tally), new byte[1], CREATE, APPEND);
        instrumentation.addTransformer(new Rewriter());
        System.setProperty("agent", "an agent runs");
    }

    public static void agentmain(String unused, Instrumentation instrumentation) {
        instrumentation.addTransformer(new Rewriter());
        System.setProperty("agent", "an agent runs");
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] code) {
        if (!"lib/Library".equals(name)) {
            return null;
        }
        return new String(code, ISO_8859_1).replace("edition-", "rewrite-").getBytes(ISO_8859_1);
    }
}
