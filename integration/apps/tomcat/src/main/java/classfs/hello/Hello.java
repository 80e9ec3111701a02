package classfs.hello;

import java.util.Map;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.web.servlet.support.SpringBootServletInitializer;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Answers /hello with JSON, once Tomcat has deployed the war. */
@SpringBootApplication
@RestController
public class Hello extends SpringBootServletInitializer {
    @GetMapping("/hello")
    Map<String, String> hello() {
        return Map.of("greeting", "hello");
    }
}
