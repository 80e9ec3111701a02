package check;

import java.nio.charset.Charset;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.concurrent.ForkJoinPool;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prints what would betray classes that were loaded, linked or initialised ahead of time. */
public class Inside {
    static final List<String> initialised = new ArrayList<>();

    static class Base {
        static { initialised.add("base"); }
    }

    static class Derived extends Base {
        static int field = 1;
        static { initialised.add("derived"); }
    }

    static class Unused {
        static { initialised.add("unused"); }
    }

    interface Constants {
        boolean SEEN = initialised.add("interface");

        default void nothing() {}
    }

    enum Colour implements Constants {
        RED;
        static { initialised.add("enum"); }
    }

    interface Task {
        boolean SEEN = initialised.add("lambda's interface");

        void perform();

        default void nothing() {}
    }

    public static void run() throws Exception {
        initialisers();
        origins();
        stack();
        System.out.println("boxes are cached " + (Integer.valueOf(1000) == Integer.valueOf(1000)));
        System.out.println(Locale.getDefault() + " " + Charset.defaultCharset() + " " + ForkJoinPool.getCommonPoolParallelism());
        boolean asserting = false;
        assert asserting = true;
        System.out.println("asserting " + asserting + ", in the JDK " + Stream.class.desiredAssertionStatus());
        TreeMap<Object, Object> properties = new TreeMap<>(System.getProperties());
        properties.remove("java.vm.info"); // says "sharing" with any archive, and a JDK may have none of its own
        properties.forEach((name, value) -> System.out.println(name + "=" + value));
        System.out.println(Thread.getAllStackTraces().keySet().stream().map(Thread::getName).sorted().collect(Collectors.toList()));
        System.out.println(Collections.list(ClassLoader.getSystemResources("META-INF/MANIFEST.MF")));
    }

    static void initialisers() throws Exception {
        initialised.add("start");
        Class.forName("check.Inside$Unused", false, Inside.class.getClassLoader());
        initialised.add("field " + Derived.field);
        initialised.add("colour " + Colour.RED);
        Task task = () -> initialised.add("lambda");
        task.perform();
        System.out.println(initialised);
    }

    static void origins() {
        for (Class<?> c : List.of(app.Main.class, lib.Library.class, Inside.class, java.util.zip.Adler32.class)) {
            ProtectionDomain domain = c.getProtectionDomain();
            System.out.println(c + " from " + domain.getCodeSource() + " at " + c.getResource(c.getSimpleName() + ".class"));
            System.out.println(Collections.list(domain.getPermissions().elements()).stream().map(Object::toString).sorted().collect(Collectors.toList()));
        }
        System.out.println("one domain for a jar " + (Inside.class.getProtectionDomain() == Base.class.getProtectionDomain()));
    }

    static void stack() {
        Supplier<Throwable> thrower = () -> new Throwable("from a lambda");
        Stream.of(thrower).map(Supplier::get).forEach(Throwable::printStackTrace);
    }
}
