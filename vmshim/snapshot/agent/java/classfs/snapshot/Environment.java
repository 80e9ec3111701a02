package classfs.snapshot;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** This class notes which variables the application asks for, and gives it those of the restore. */
public final class Environment {
    private static final String JDK = "java.lang.ProcessEnvironment";
    private static final Set<String> READ = ConcurrentHashMap.newKeySet();
    private static volatile boolean watching = true;

    private Environment() {}

    static void watch(Patches patches) {
        Patch map = patches.of(JDK + "$StringEnvironment");
        map.atStart("get(", Patch.ARGUMENT, Environment.class, "read");
        map.atStart("containsKey(", Patch.THIS, RestoreBarrier.class, "pass");
        map.atStart("entrySet(", Patch.THIS, RestoreBarrier.class, "pass");
        patches.of(JDK + "$StringEntry").atStart("getValue()Ljava/lang/String;", Patch.THIS, Environment.class, "listed");
        patches.of("java.lang.ProcessBuilder").atStart("start([", Patch.THIS, Environment.class, "starting");
    }

    static Set<String> stopWatching() {
        watching = false;
        return READ;
    }

    /** The JDK calls this with the name of each variable that is looked up. */
    public static void read(Object name) {
        RestoreBarrier.pass(null);
        if (watching && name instanceof String) {
            READ.add((String) name);
        }
    }

    /** The JDK calls this with each entry whose value is taken, as when all are copied. */
    public static void listed(Object entry) {
        read(((Map.Entry<?, ?>) entry).getKey());
    }

    /** Has a child process get Java's variables. By default it gets the C library's, which stay old. */
    public static void starting(Object builder) {
        RestoreBarrier.pass(null);
        ((ProcessBuilder) builder).environment();
    }

    /** Sets each NAME=VALUE and removes each NAME, in the map that all of System.getenv's are views of. */
    @SuppressWarnings("unchecked")
    static void change(List<byte[]> changes) throws ReflectiveOperationException {
        Map<Object, Object> all = (Map<Object, Object>) Internals.field(Internals.find(JDK), "theEnvironment").get(null);
        Method name = Internals.method(Internals.find(JDK + "$Variable"), "valueOf", byte[].class);
        Method value = Internals.method(Internals.find(JDK + "$Value"), "valueOf", byte[].class);
        name.invoke(null, new byte[0]); // The first call is slow, and this one comes before the snapshot.
        value.invoke(null, new byte[0]);
        for (byte[] change : changes) {
            int end = 0;
            while (end < change.length && change[end] != '=') {
                end++;
            }
            Object key = name.invoke(null, Arrays.copyOf(change, end));
            if (end == change.length) {
                all.remove(key);
            } else {
                all.put(key, value.invoke(null, Arrays.copyOfRange(change, end + 1, change.length)));
            }
        }
    }
}
