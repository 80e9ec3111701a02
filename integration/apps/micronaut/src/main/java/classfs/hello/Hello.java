package classfs.hello;

import io.micronaut.context.ApplicationContext;
import io.micronaut.http.MediaType;
import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.Get;
import io.micronaut.runtime.Micronaut;
import java.util.Arrays;

/** Prints its arguments. With --server.port=N it then serves; otherwise it exits. */
@Controller
public class Hello {
    public static void main(String[] args) {
        ApplicationContext context = Micronaut.build(args).mainClass(Hello.class).banner(false).start();
        System.out.println("Micronaut " + Arrays.toString(args));
        if (!context.containsProperty("server.port")) {
            System.exit(0);
        }
    }

    @Get(value = "/hello", produces = MediaType.TEXT_PLAIN)
    String hello() {
        return "hello from Micronaut";
    }
}
