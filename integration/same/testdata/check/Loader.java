package check;

/** Serves as -Djava.system.class.loader. */
public class Loader extends ClassLoader {
    public Loader(ClassLoader parent) {
        super(parent);
    }
}
