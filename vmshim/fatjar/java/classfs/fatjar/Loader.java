package classfs.fatjar;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.ByteBuffer;
import java.security.CodeSource;
import java.util.Enumeration;
import java.util.jar.Manifest;

/**
 * Gives access to Spring Boot's class loader, which {@link ClassFile#withHooks} makes implement it. Each method
 * calls the loader's original method, which {@link Hooks} has replaced or which is protected.
 */
public interface Loader {
    Class<?> realLoadClass(String name, boolean resolve) throws ClassNotFoundException;

    URL realFindResource(String name);

    Enumeration<URL> realFindResources(String name) throws IOException;

    InputStream realGetResourceAsStream(String name);

    void realClose() throws IOException;

    Object realGetClassLoadingLock(String name);

    Class<?> realFindLoadedClass(String name);

    Class<?> realDefineClass(String name, ByteBuffer bytes, CodeSource source);

    Package realDefinePackage(String name, Manifest manifest, URL url);

    Package realGetPackage(String name);
}
