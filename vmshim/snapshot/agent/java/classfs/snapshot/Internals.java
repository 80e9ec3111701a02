package classfs.snapshot;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** This class reflects on the JDK. Whatever is missing throws, so that an unknown JDK gets no snapshot. */
final class Internals {
    private static final Set<String> OPENED = ConcurrentHashMap.newKeySet();
    private static Instrumentation jvm;

    private Internals() {}

    static void open(Instrumentation instrumentation) {
        jvm = instrumentation;
    }

    /** Returns a class of the JDK, not initialised, or null if this runtime lacks it. */
    static Class<?> find(String name) {
        for (Module module : ModuleLayer.boot().modules()) {
            if (module.getPackages().contains(name.substring(0, name.lastIndexOf('.')))) {
                return Class.forName(module, name);
            }
        }
        return null;
    }

    private static Class<?> opened(Class<?> type) {
        if (OPENED.add(type.getPackageName())) {
            Module agent = Internals.class.getModule();
            jvm.redefineModule(type.getModule(), Set.of(), Map.of(), Map.of(type.getPackageName(), Set.of(agent)), Set.of(), Map.of());
        }
        return type;
    }

    static Field field(Class<?> type, String name) {
        try {
            Field field = opened(type).getDeclaredField(name);
            field.setAccessible(true);
            return field;
        } catch (NoSuchFieldException e) {
            throw new IllegalStateException("this JDK's " + type + " is not as classfs knows it", e);
        }
    }

    static Method method(Class<?> type, String name, Class<?>... parameters) throws NoSuchMethodException {
        Method method = opened(type).getDeclaredMethod(name, parameters);
        method.setAccessible(true);
        return method;
    }

    static Object get(Field field, Object owner) {
        try {
            return field.get(owner);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    static void set(Field field, Object owner, Object value) {
        try {
            field.set(owner, value);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }
}
