import static net.bytebuddy.matcher.ElementMatchers.isMethod;

import classfs.helper.Shared;
import classfs.helper.SharedClassHelper;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.ResultSet;
import java.util.Properties;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.asm.Advice;
import net.bytebuddy.dynamic.ClassFileLocator;
import net.bytebuddy.dynamic.scaffold.MethodGraph;
import net.bytebuddy.dynamic.scaffold.TypeValidation;
import net.bytebuddy.implementation.Implementation;
import net.bytebuddy.pool.TypePool;

/**
 * A loader that has Byte Buddy weave a call counter into every method, as a profiler would, and
 * shares the result. Its main method runs a query on the H2 database, whose jar is the argument.
 */
public class CountingLoader extends URLClassLoader {
    public static long calls;

    private final SharedClassHelper shared;
    private Weaver weaver; // a run that finds everything never loads Byte Buddy
    private int found;
    private int woven;

    CountingLoader(URL... classPath) {
        super(classPath);
        shared = Shared.byClassPath(classPath).partition("count-calls-1").include("org.h2.*").register();
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] bytes = shared.findSharedClass(name);
        if (bytes != null) {
            found++;
        } else {
            bytes = weave(name);
            shared.storeSharedClass(name, bytes);
        }
        return defineClass(name, bytes, 0, bytes.length);
    }

    private byte[] weave(String name) throws ClassNotFoundException {
        if (findResource(name.replace('.', '/') + ".class") == null) {
            throw new ClassNotFoundException(name);
        }
        if (weaver == null) {
            weaver = new Weaver(this);
        }
        woven++;
        return weaver.weave(name);
    }

    static class Weaver {
        final ClassFileLocator files;
        final TypePool types;
        final Advice advice = Advice.to(Weaver.class);
        // As agents set it up, which is its quickest.
        final ByteBuddy buddy = new ByteBuddy()
                .with(TypeValidation.DISABLED)
                .with(MethodGraph.Compiler.ForDeclaredMethods.INSTANCE)
                .with(Implementation.Context.Disabled.Factory.INSTANCE);

        Weaver(ClassLoader loader) {
            files = ClassFileLocator.ForClassLoader.of(loader);
            types = TypePool.Default.WithLazyResolution.of(files);
        }

        byte[] weave(String name) {
            return buddy.decorate(types.describe(name).resolve(), files).visit(advice.on(isMethod())).make().getBytes();
        }

        @Advice.OnMethodEnter
        static void count() {
            calls++;
        }
    }

    public static void main(String[] args) throws IOException, ReflectiveOperationException, java.sql.SQLException {
        CountingLoader loader = new CountingLoader(Path.of(args[0]).toUri().toURL());
        Driver h2 = (Driver) loader.loadClass("org.h2.Driver").getConstructor().newInstance();
        try (Connection db = h2.connect("jdbc:h2:mem:", new Properties());
                ResultSet rows = db.createStatement().executeQuery("select sum(x) from system_range(1, 100)")) {
            rows.next();
            System.out.println(rows.getLong(1));
        }
        for (long count : new long[] {calls, loader.found, loader.woven}) {
            System.out.println(count);
        }
    }
}
