package check;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipInputStream;

/** Prints all that a fat jar's loader says of every entry, or of every nth, and of odd names. */
public class Lookups {
    static final URLClassLoader LOADER = (URLClassLoader) Lookups.class.getClassLoader();
    static final StringBuilder OUT = new StringBuilder();

    static final List<String> ODD_RESOURCES = List.of("new.txt", "", "/", ".", "./", "..", "../", "META-INF", "META-INF/", "META-INF//",
            "/who.txt", "./who.txt", "app/../who.txt", "who.txt/", "WHO.TXT", "who.txt#ref", "who.txt?query", "who%2Etxt", "who.txt!/",
            "missing", "missing/", "missing.class", "org", "org/", "BOOT-INF/classes/", "java/lang/Object.class", "jar:who.txt", "a b", "ü");

    static final List<String> ODD_CLASSES = List.of("", ".", "a..B", ".A", "A.", "app/Main", "[Lapp.Main;", "app.Main[]", "Missing", "missing.Class",
            "java.lang.String", "java.lang.Missing", "java.sql.Date", "mis.Missing", "lib.library", "ü.Ü");

    public static void main(String[] args) throws Exception {
        say("loader", () -> LOADER.getClass().getName() + " extends " + LOADER.getClass().getSuperclass().getName()
                + " of " + owner(LOADER.getClass()) + " below the system's: " + (LOADER.getParent() == ClassLoader.getSystemClassLoader())
                + ", the thread's: " + (LOADER == Thread.currentThread().getContextClassLoader()) + " " + Arrays.toString(LOADER.getURLs()));
        for (String name : new TreeSet<>(System.getProperties().stringPropertyNames())) {
            say(name, () -> name.equals("java.vm.info") || name.equals("java.vm.compressedOopsMode") ? "" : System.getProperty(name));
        }
        for (String name : ODD_CLASSES) {
            say(name, () -> describe(LOADER.loadClass(name)));
        }
        List<String> names = names(Integer.getInteger("every", 1));
        for (String name : names) {
            // The launcher's name is the one that classfs takes.
            if (name.endsWith(".class") && !name.matches("org/springframework/boot/loader/.*(Jar|War|Properties)Launcher.*")) {
                say(name, () -> describe(Class.forName(name.substring(0, name.length() - 6).replace('/', '.'), false, LOADER)));
            }
        }
        names.addAll(ODD_RESOURCES);
        for (String name : names) {
            say(name, () -> LOADER.getResource(name));
            say(name, () -> sum(LOADER.getResourceAsStream(name)));
            say(name, () -> Collections.list(ClassLoader.getSystemResources(name)));
            say(name, () -> {
                for (URL url : Collections.list(LOADER.getResources(name))) {
                    // A library that each run unpacks anew has the date of that run.
                    say(url.toString(), () -> url.openConnection().getClass().getName()
                            + " " + (url.getPath().contains("-spring-boot-libs-") ? 0 : url.openConnection().getLastModified())
                            + " " + (name.isEmpty() || name.endsWith("/") ? "" : sum(url.openStream())));
                }
                return "and no more";
            });
        }
        new PrintStream(System.out, true, "UTF-8").print(OUT.toString().replaceAll("-spring-boot-libs-[-0-9a-f]+", ""));
        try {
            LOADER.loadClass("missing.Again");
        } catch (ClassNotFoundException e) {
            Files.writeString(Path.of("frames"), Arrays.toString(e.getStackTrace()));
        }
    }

    static List<String> names(int every) throws IOException {
        Set<String> all = new LinkedHashSet<>();
        try (ZipFile fat = new ZipFile(System.getProperty("java.class.path"))) {
            for (ZipEntry entry : Collections.list(fat.entries())) {
                all.add(entry.getName());
                all.add(entry.getName().replaceFirst("^(BOOT|WEB)-INF/classes/", ""));
                if (entry.getName().endsWith(".jar")) {
                    ZipInputStream library = new ZipInputStream(fat.getInputStream(entry));
                    for (ZipEntry inner; (inner = library.getNextEntry()) != null; ) {
                        all.add(inner.getName());
                    }
                }
            }
        }
        Set<String> picked = new LinkedHashSet<>();
        int n = 0;
        for (String name : all) {
            if (n++ % every == 0) {
                picked.add(name);
                picked.add(name.replaceFirst("^META-INF/versions/\\d+/", ""));
                picked.add(name.replaceFirst("/$", ""));
            }
        }
        picked.remove("module-info.class"); // JDK 11 searches its modules in a random order.
        return new ArrayList<>(picked);
    }

    static String describe(Class<?> c) throws ReflectiveOperationException {
        CodeSource source = c.getProtectionDomain().getCodeSource();
        Package p = c.getPackage();
        return owner(c) + " " + source + " " + Arrays.toString(c.getSigners()) + " " + (p == null ? "" : Arrays.asList(
                p.getImplementationTitle(), p.getImplementationVersion(), p.getImplementationVendor(),
                p.getSpecificationTitle(), p.getSpecificationVersion(), p.getSpecificationVendor(), p.isSealed()))
                + (c.getName().endsWith(".Extra") ? c.getMethod("state").invoke(null) : "");
    }

    static String owner(Class<?> c) {
        ClassLoader loader = c.getClassLoader();
        return loader == LOADER ? "ours" : loader == null ? "boot" : loader.getName();
    }

    static String sum(InputStream in) throws IOException {
        try (in) {
            CRC32 sum = new CRC32();
            sum.update(in == null ? new byte[1] : in.readAllBytes());
            return Long.toHexString(sum.getValue());
        }
    }

    static void say(String label, Callable<Object> question) {
        Object answer;
        try {
            answer = question.call();
        } catch (Exception | LinkageError | AssertionError e) {
            answer = e.toString().replaceAll("@[0-9a-fx]+", "");
        }
        OUT.append(label).append(": ").append(answer).append('\n');
    }
}
