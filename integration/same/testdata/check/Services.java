package check;

import java.util.ServiceLoader;

/** Lists what lies under META-INF, both as resources and as providers. */
public class Services {
    public static class Root extends Services {}

    public static class Own extends Services {}

    public static class Nested extends Services {}

    public static void run() throws Exception {
        app.Main.list("META-INF/build-info.properties");
        app.Main.list("META-INF/services/check.Services");
        ServiceLoader.load(Services.class).forEach(provider -> System.out.println("provider " + provider.getClass().getSimpleName()));
    }
}
