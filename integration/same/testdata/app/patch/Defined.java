package app.patch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.invoke.MethodHandles;

/** With -Dpatch, defines a changed class before its loader is asked for it, as Javassist's users do. */
public class Defined {
    static class Late {
        static String state() {
            return "pristine";
        }
    }

    public static void run() throws Exception {
        if (System.getProperty("patch") != null) {
            byte[] code = Defined.class.getResourceAsStream("Defined$Late.class").readAllBytes();
            MethodHandles.lookup().defineClass(new String(code, ISO_8859_1).replace("pristine", "replaced").getBytes(ISO_8859_1));
        }
        System.out.println("the class is " + Late.state());
    }
}
