package classfs.snapshot;

import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** This class collects the changes to the JDK's classes. They are made once: a transformer would keep classes out of the archive. */
final class Patches {
    private final Map<String, Patch> byClass = new HashMap<>();

    Patch of(String className) {
        byClass.putIfAbsent(className, new Patch());
        return byClass.get(className);
    }

    void apply(Instrumentation jvm) throws Exception {
        List<ClassDefinition> definitions = new ArrayList<>();
        for (Map.Entry<String, Patch> entry : byClass.entrySet()) {
            Class<?> type = Internals.find(entry.getKey());
            jvm.redefineModule(type.getModule(), Set.of(Patches.class.getModule()), Map.of(), Map.of(), Set.of(), Map.of());
            try (InputStream in = type.getModule().getResourceAsStream(type.getName().replace('.', '/') + ".class")) {
                definitions.add(new ClassDefinition(type, entry.getValue().applyTo(in.readAllBytes())));
            }
        }
        jvm.redefineClasses(definitions.toArray(new ClassDefinition[0]));
    }
}
