package classfs;

import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class ForkTest {
    @Test
    void runsInAJvmOfItsOwn() {
        assertTrue(System.getProperty("sun.java.command").contains("surefirebooter"));
    }
}
