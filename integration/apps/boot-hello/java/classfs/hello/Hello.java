package classfs.hello;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.Arrays;
import java.util.Collections;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.util.StreamUtils;

/**
 * Prints its arguments and every greeting.txt on the class path, in order. With a web server among
 * its libraries and --server.port=N it then serves; otherwise it exits.
 */
@SpringBootApplication
public class Hello {
    public static void main(String[] args) throws IOException {
        SpringApplication application = new SpringApplication(Hello.class);
        if (Arrays.stream(args).noneMatch(arg -> arg.startsWith("--server.port="))) {
            application.setWebApplicationType(WebApplicationType.NONE);
        }
        application.run(args);

        System.out.println("Spring Boot " + SpringBootVersion.getVersion() + " " + Arrays.toString(args));
        for (URL greeting : Collections.list(Hello.class.getClassLoader().getResources("greeting.txt"))) {
            try (InputStream in = greeting.openStream()) {
                StreamUtils.copy(in, System.out);
            }
        }
    }
}
