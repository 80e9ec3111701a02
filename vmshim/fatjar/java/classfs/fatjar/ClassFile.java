package classfs.fatjar;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Edits a class file, once. See chapter 4 of The Java Virtual Machine Specification. */
final class ClassFile {
    /** These methods of the loader are redirected to {@link Hooks}. Each is a name and a descriptor. */
    private static final List<String> HOOKED = List.of(
            "loadClass(Ljava/lang/String;Z)Ljava/lang/Class;",
            "findResource(Ljava/lang/String;)Ljava/net/URL;",
            "findResources(Ljava/lang/String;)Ljava/util/Enumeration;",
            "getResourceAsStream(Ljava/lang/String;)Ljava/io/InputStream;",
            "close()V");

    /** {@link Loader} makes these protected methods of the loader public. */
    private static final List<String> EXPOSED = List.of(
            "getClassLoadingLock(Ljava/lang/String;)Ljava/lang/Object;",
            "findLoadedClass(Ljava/lang/String;)Ljava/lang/Class;",
            "defineClass(Ljava/lang/String;Ljava/nio/ByteBuffer;Ljava/security/CodeSource;)Ljava/lang/Class;",
            "definePackage(Ljava/lang/String;Ljava/util/jar/Manifest;Ljava/net/URL;)Ljava/lang/Package;",
            "getPackage(Ljava/lang/String;)Ljava/lang/Package;");

    private static final String LOADER = "classfs/fatjar/Loader";
    private static final int UTF8 = 1, LONG = 5, DOUBLE = 6, CLASS = 7, METHOD = 10, NAME_AND_TYPE = 12;
    private static final int PUBLIC = 1, PROTECTED = 4;
    private static final int ILOAD = 0x15, ALOAD = 0x19, ARETURN = 0xb0, RETURN = 0xb1;
    private static final int INVOKEVIRTUAL = 0xb6, INVOKESPECIAL = 0xb7, INVOKESTATIC = 0xb8;

    /** This table gives the size of a constant after its tag, for each tag but UTF8. */
    private static final int[] SIZES = {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};

    private final DataInputStream in;
    private final byte[] header;

    /** Each constant has either a text or bytes. The index after a long or a double has an empty array. */
    private final List<String> texts = new ArrayList<>();
    private final List<byte[]> constants = new ArrayList<>();

    private final ByteArrayOutputStream body = new ByteArrayOutputStream();
    private final DataOutputStream out = new DataOutputStream(body);

    ClassFile(byte[] bytes) throws IOException {
        in = new DataInputStream(new ByteArrayInputStream(bytes));
        header = in.readNBytes(8);
        add(null, new byte[0]);
        for (int count = in.readUnsignedShort(); texts.size() < count; ) {
            int tag = in.readUnsignedByte();
            if (tag == UTF8) {
                text(in.readUTF());
                continue;
            }
            byte[] constant = new byte[1 + SIZES[tag]];
            constant[0] = (byte) tag;
            in.readFully(constant, 1, SIZES[tag]);
            add(null, constant);
            if (tag == LONG || tag == DOUBLE) {
                add(null, new byte[0]);
            }
        }
    }

    /** Returns the classes nested in outer that the file refers to. */
    List<String> classesIn(String outer) {
        String prefix = outer.replace('.', '/') + "$";
        List<String> nested = new ArrayList<>();
        for (String text : texts) {
            if (text != null && text.startsWith(prefix)) {
                nested.add(text.replace('/', '.'));
            }
        }
        return nested;
    }

    /** Returns the file with another name for a class and those nested in it. */
    byte[] renamed(String from, String to) throws IOException {
        String old = from.replace('.', '/'), replacement = to.replace('.', '/');
        for (int i = 0; i < texts.size(); i++) {
            if (texts.get(i) != null) {
                texts.set(i, texts.get(i).replace(old, replacement));
            }
        }
        return finish();
    }

    /**
     * Returns the file of a class loader that implements {@link Loader} and asks {@link Hooks}. A
     * subclass could do the same, but libraries know Spring Boot's loader by its name and its superclass.
     */
    byte[] withHooks() throws IOException {
        copyShort(); // This copies the access flags.
        int self = copyShort(), parent = copyShort(), interfaces = in.readUnsignedShort();
        out.writeShort(interfaces + 1);
        out.write(in.readNBytes(2 * interfaces));
        out.writeShort(constant(CLASS, text(LOADER)));
        for (int fields = copyShort(); fields > 0; fields--) {
            out.write(in.readNBytes(6));
            out.write(attributes());
        }

        List<byte[]> methods = new ArrayList<>();
        List<String> inherited = new ArrayList<>(HOOKED);
        for (int n = in.readUnsignedShort(); n > 0; n--) {
            int flags = in.readUnsignedShort();
            String method = texts.get(in.readUnsignedShort()) + texts.get(in.readUnsignedShort());
            methods.add(inherited.remove(method) ? method(PUBLIC, real(method), attributes()) : method(flags, method, attributes()));
        }
        for (String method : inherited) {
            methods.add(forward(PUBLIC, real(method), INVOKESPECIAL, parent, method));
        }
        for (String method : EXPOSED) {
            methods.add(forward(PUBLIC, real(method), INVOKEVIRTUAL, self, method));
        }
        int hooks = constant(CLASS, text("classfs/fatjar/Hooks"));
        for (String method : HOOKED) {
            int flags = method.startsWith("loadClass") ? PROTECTED : PUBLIC;
            methods.add(forward(flags, method, INVOKESTATIC, hooks, method.replace("(", "(L" + LOADER + ";")));
        }
        out.writeShort(methods.size());
        for (byte[] method : methods) {
            out.write(method);
        }
        return finish();
    }

    private static String real(String method) {
        return "real" + Character.toUpperCase(method.charAt(0)) + method.substring(1);
    }

    /** Returns a method that calls target with this and its own arguments, which are objects or booleans. */
    private byte[] forward(int flags, String method, int invoke, int owner, String target) throws IOException {
        ByteArrayOutputStream code = new ByteArrayOutputStream();
        code.write(new byte[] {ALOAD, 0});
        int slots = 1;
        for (int i = method.indexOf('(') + 1; method.charAt(i) != ')'; i++) {
            boolean isObject = method.charAt(i) == 'L';
            code.write(isObject ? ALOAD : ILOAD);
            code.write(slots++);
            i = isObject ? method.indexOf(';', i) : i;
        }
        code.write(invoke);
        code.write(shorts(constant(METHOD, owner, constant(NAME_AND_TYPE, nameAndType(target)))));
        code.write(method.endsWith("V") ? RETURN : ARETURN);

        ByteArrayOutputStream attributes = new ByteArrayOutputStream();
        attributes.write(shorts(1, text("Code"), 0, 12 + code.size(), slots, slots, 0, code.size()));
        code.writeTo(attributes);
        attributes.write(shorts(0, 0)); // It has no exception handlers and no attributes.
        return method(flags, method, attributes.toByteArray());
    }

    private byte[] method(int flags, String method, byte[] attributes) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        bytes.write(shorts(flags));
        bytes.write(shorts(nameAndType(method)));
        bytes.write(attributes);
        return bytes.toByteArray();
    }

    /** Reads a table of attributes. */
    private byte[] attributes() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        int count = in.readUnsignedShort();
        bytes.write(shorts(count));
        for (; count > 0; count--) {
            int name = in.readUnsignedShort(), length = in.readInt();
            bytes.write(shorts(name, length >> 16, length));
            bytes.write(in.readNBytes(length));
        }
        return bytes.toByteArray();
    }

    private int copyShort() throws IOException {
        int value = in.readUnsignedShort();
        out.writeShort(value);
        return value;
    }

    private int[] nameAndType(String method) {
        int split = method.indexOf('(');
        return new int[] {text(method.substring(0, split)), text(method.substring(split))};
    }

    private int text(String text) {
        return add(text, null);
    }

    private int constant(int tag, int... references) {
        byte[] constant = new byte[1 + 2 * references.length];
        constant[0] = (byte) tag;
        System.arraycopy(shorts(references), 0, constant, 1, constant.length - 1);
        return add(null, constant);
    }

    private int add(String text, byte[] constant) {
        texts.add(text);
        constants.add(constant);
        return texts.size() - 1;
    }

    private static byte[] shorts(int... values) {
        byte[] bytes = new byte[2 * values.length];
        for (int i = 0; i < values.length; i++) {
            bytes[2 * i] = (byte) (values[i] >> 8);
            bytes[2 * i + 1] = (byte) values[i];
        }
        return bytes;
    }

    /** Returns the constants, what was written after them, and the rest of the original. */
    private byte[] finish() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream file = new DataOutputStream(bytes);
        file.write(header);
        file.writeShort(texts.size());
        for (int i = 0; i < texts.size(); i++) {
            if (texts.get(i) == null) {
                file.write(constants.get(i));
            } else {
                file.write(UTF8);
                file.writeUTF(texts.get(i));
            }
        }
        body.writeTo(file);
        in.transferTo(file);
        return bytes.toByteArray();
    }
}
