package classfs.crac;

import java.util.ArrayList;
import java.util.List;

/** A context holds the resources, in the order of their registration. */
public final class Context {
    private List<Resource> resources = new ArrayList<>();

    Context() {}

    /** Adds a resource, unless it is too late for any snapshot. */
    public synchronized void register(Resource resource) {
        if (resources != null) {
            resources.add(resource);
        }
    }

    /** Returns the resources the first time, and null from then on. */
    public synchronized List<Resource> close() {
        List<Resource> all = resources;
        resources = null;
        return all;
    }
}
