package classfs.hello;

import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.QuarkusApplication;
import io.quarkus.runtime.annotations.QuarkusMain;
import java.util.Arrays;

/** Prints its arguments. With -Dserver.port=N it then serves; otherwise it exits. */
@QuarkusMain
public class Hello implements QuarkusApplication {
    @Override
    public int run(String... args) {
        System.out.println("Quarkus " + Arrays.toString(args));
        if (System.getProperty("server.port") != null) {
            Quarkus.waitForExit();
        }
        return 0;
    }
}
