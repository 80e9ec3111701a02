package classfs.snapshot;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/**
 * A patch adds calls of static hooks to the methods of one class of the JDK, which has no bytecode library
 * that all its releases share. Methods are chosen by how their name and descriptor begin.
 */
final class Patch {
    /** These instructions push what a hook at the start is passed. */
    static final int NOTHING = 0x01, THIS = 0x2a, ARGUMENT = 0x2b;

    private static final int DUP = 0x59, ARETURN = 0xb0, RETURN = 0xb1, INVOKESTATIC = 0xb8;
    /** A call at the start is four bytes long, which keeps switch tables aligned. */
    private static final int SHIFT = 4;

    private final List<Call> calls = new ArrayList<>();
    private String[] texts;
    private ByteBuffer in;

    private static final class Call {
        String method, owner, hook;
        int before; // This is the instruction that ends the method, or 0 for a call at its start.
        int[] pushes;
        int constant;
        boolean made;
    }

    void atStart(String method, int passed, Class<?> owner, String hook) {
        add(method, owner, hook, 0, passed);
    }

    /** Passes this, in a method whose only return is its last instruction. */
    void atEnd(String method, Class<?> owner, String hook) {
        add(method, owner, hook, RETURN, THIS);
    }

    /** Passes the result and this, likewise. */
    void atResult(String method, Class<?> owner, String hook) {
        add(method, owner, hook, ARETURN, DUP, THIS);
    }

    private void add(String method, Class<?> owner, String hook, int before, int... pushes) {
        Call call = new Call();
        call.method = method;
        call.owner = owner.getName().replace('.', '/');
        call.hook = hook;
        call.before = before;
        call.pushes = pushes;
        calls.add(call);
    }

    byte[] applyTo(byte[] classFile) throws IOException {
        in = ByteBuffer.wrap(classFile);
        Out out = new Out();
        out.write(take(8));
        constants(out);
        out.write(take(6));
        out.write(take(2 * copyShort(out))); // These are the interfaces.
        members(out); // The fields come first, and then the methods.
        members(out);
        out.write(take(in.remaining()));
        for (Call call : calls) {
            if (!call.made) {
                throw new IllegalStateException("this JDK lacks a method " + call.method + " that classfs knows");
            }
        }
        return out.bytes();
    }

    private void constants(Out out) throws IOException {
        int count = in.getChar(), start = in.position();
        texts = new String[count];
        for (int i = 1; i < count; i++) {
            int tag = in.get();
            if (tag == 1) {
                texts[i] = new String(take(in.getChar()), StandardCharsets.ISO_8859_1);
            } else if (tag == 5 || tag == 6) {
                take(8);
                i++;
            } else {
                take(tag == 15 ? 3 : tag == 7 || tag == 8 || tag == 16 ? 2 : 4);
            }
        }
        out.writeShort(count + 6 * calls.size());
        out.write(in.array(), start, in.position() - start);
        for (Call call : calls) {
            for (String text : List.of(call.owner, call.hook, "(" + "Ljava/lang/Object;".repeat(call.pushes.length) + ")V")) {
                out.write(1);
                out.writeUTF(text);
            }
            out.tagged(7, count); // This names the class.
            out.tagged(12, count + 1, count + 2); // This gives the name and type.
            out.tagged(10, count + 3, count + 4); // This refers to the method.
            call.constant = count + 5;
            count += 6;
        }
    }

    private void members(Out out) throws IOException {
        for (int members = copyShort(out); members > 0; members--) {
            copyShort(out);
            String signature = texts[copyShort(out)] + texts[copyShort(out)];
            for (int attributes = copyShort(out); attributes > 0; attributes--) {
                boolean isCode = texts[copyShort(out)].equals("Code");
                byte[] attribute = take(in.getInt());
                for (Call call : calls) {
                    if (isCode && signature.startsWith(call.method)) {
                        ByteBuffer outer = in;
                        in = ByteBuffer.wrap(attribute);
                        attribute = code(call);
                        in = outer;
                    }
                }
                out.sized(attribute);
            }
        }
    }

    private byte[] code(Call call) throws IOException {
        Out out = new Out(), body = new Out();
        out.writeShort(in.getChar() + call.pushes.length); // The stack gets deeper.
        copyShort(out);
        byte[] old = take(in.getInt());
        int at = call.before == 0 ? 0 : old.length - 1, shift = call.before == 0 ? SHIFT : 0;
        if (call.before != 0 && (old[at] & 0xff) != call.before) {
            throw new IllegalStateException("this JDK's " + call.method + " does not end as classfs knows it");
        }
        body.write(old, 0, at);
        for (int push : call.pushes) {
            body.write(push);
        }
        body.tagged(INVOKESTATIC, call.constant);
        body.write(old, at, old.length - at);
        out.sized(body.bytes());
        for (int handlers = copyShort(out); handlers > 0; handlers--) {
            for (int offsets = 0; offsets < 3; offsets++) {
                out.writeShort(in.getChar() + shift);
            }
            copyShort(out);
        }
        call.made = true;
        // Of the code's own attributes only the stack map is needed. The others are for debuggers.
        for (int attributes = in.getChar(); attributes > 0; attributes--) {
            int name = in.getChar(), size = in.getInt();
            if (texts[name].equals("StackMapTable")) {
                out.writeShort(1);
                out.writeShort(name);
                out.sized(frames(shift));
                return out.bytes();
            }
            take(size);
        }
        out.writeShort(0);
        return out.bytes();
    }

    /** Frames are placed by their distance from the one before, so only the first moves. */
    private byte[] frames(int shift) throws IOException {
        Out out = new Out();
        for (int frames = copyShort(out), move = shift; frames > 0; frames--, move = 0) {
            int type = in.get() & 0xff;
            int distance = type < 128 ? type % 64 : in.getChar();
            type = type < 64 ? 251 : type < 128 ? 247 : type; // These forms hold any distance.
            out.tagged(type, distance + move);
            if (type == 255) {
                types(out, copyShort(out), shift);
                types(out, copyShort(out), shift);
            } else {
                types(out, type == 247 ? 1 : type - 251, shift);
            }
        }
        return out.bytes();
    }

    private void types(Out out, int count, int shift) throws IOException {
        for (; count > 0; count--) {
            int tag = in.get();
            if (tag < 7) {
                out.write(tag);
            } else { // It is a class, or the place of the instruction that made an object.
                out.tagged(tag, in.getChar() + (tag == 8 ? shift : 0));
            }
        }
    }

    private byte[] take(int count) {
        byte[] bytes = new byte[count];
        in.get(bytes);
        return bytes;
    }

    private int copyShort(Out out) throws IOException {
        int value = in.getChar();
        out.writeShort(value);
        return value;
    }

    private static final class Out extends DataOutputStream {
        Out() {
            super(new ByteArrayOutputStream());
        }

        void tagged(int tag, int... shorts) throws IOException {
            write(tag);
            for (int value : shorts) {
                writeShort(value);
            }
        }

        void sized(byte[] bytes) throws IOException {
            writeInt(bytes.length);
            write(bytes);
        }

        byte[] bytes() {
            return ((ByteArrayOutputStream) out).toByteArray();
        }
    }
}
