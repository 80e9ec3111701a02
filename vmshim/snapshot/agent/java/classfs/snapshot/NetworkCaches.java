package classfs.snapshot;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.util.Collection;
import java.util.Map;

/**
 * This class drops what the JDK remembers of the network. Restores would otherwise share TLS
 * sessions and the keys of session tickets, and go by addresses that were looked up long ago.
 */
public final class NetworkCaches {
    private static final Class<?> CONTEXT = Internals.find("sun.security.ssl.SSLSessionContextImpl");
    private static final Field TICKET_KEYS = Internals.field(CONTEXT, "keyHashMap");
    private static final WeakSet CONTEXTS = new WeakSet();
    private static volatile boolean watching = true;

    private NetworkCaches() {}

    static void watch(Patches patches) {
        Patch context = patches.of(CONTEXT.getName());
        context.atEnd("<init>(", NetworkCaches.class, "created");
        context.atStart("getKey(", Patch.NOTHING, RestoreBarrier.class, "pass");
    }

    static void stopWatching() {
        watching = false;
    }

    /** The JDK calls this with each new session context. */
    public static void created(Object context) {
        if (watching) {
            CONTEXTS.add(context);
        }
    }

    /** Empties the caches. That takes their locks, so the barrier must be open. */
    static void clear() throws ReflectiveOperationException {
        Method clear = Internals.method(Internals.find("sun.security.util.Cache"), "clear");
        for (Object context : CONTEXTS.all()) {
            clear.invoke(Internals.field(CONTEXT, "sessionCache").get(context));
            clear.invoke(Internals.field(CONTEXT, "sessionHostPortCache").get(context));
        }
        ((Map<?, ?>) Internals.field(InetAddress.class, "cache").get(null)).clear();
        ((Collection<?>) Internals.field(InetAddress.class, "expirySet").get(null)).clear();
        Internals.field(InetAddress.class, "cachedLocalHost").set(null, null);
    }

    /** The JDK makes a new key when it finds none. */
    static void dropTicketKeys() {
        for (Object context : CONTEXTS.all()) {
            Map<?, ?> keys = (Map<?, ?>) Internals.get(TICKET_KEYS, context);
            if (!keys.isEmpty()) { // A client's map is empty and immutable.
                keys.clear();
            }
        }
    }
}
