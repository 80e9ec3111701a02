package app.patch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.invoke.MethodHandles;
import lib.Extra;
import lib.Library;

/** With -Dpatch, defines a changed class before its loader is asked for it, as Javassist's users do. */
public class Defined {
    public static void run() throws Exception {
        if (System.getProperty("patch") != null) {
            String code = new String(Library.class.getResourceAsStream("Extra.class").readAllBytes(), ISO_8859_1);
            MethodHandles.privateLookupIn(Library.class, MethodHandles.lookup())
                    .defineClass(code.replace("pristine", "replaced").getBytes(ISO_8859_1));
        }
        System.out.println("the class is " + Extra.state());
    }
}
