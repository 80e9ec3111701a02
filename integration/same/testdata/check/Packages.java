package check;

/** Prints what the manifests say of the application's package and the library's. */
public class Packages {
    public static void run() {
        for (Class<?> c : new Class<?>[] {app.Main.class, lib.Library.class, lib.Extra.class}) {
            Package p = c.getPackage();
            System.out.println(p.getName() + " version " + p.getImplementationVersion() + " sealed " + p.isSealed());
        }
    }
}
