package classfs.snapshot;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** A channel is the two pipes to classfs. Package agent describes the messages. */
final class Channel {
    private final DataInputStream commands = new DataInputStream(new FileInputStream(descriptor(3)));
    private final FileOutputStream replies = new FileOutputStream(descriptor(4));

    private static FileDescriptor descriptor(int number) {
        FileDescriptor descriptor = new FileDescriptor();
        Internals.set(Internals.field(FileDescriptor.class, "fd"), descriptor, number);
        return descriptor;
    }

    static boolean is(List<byte[]> message, String kind) {
        return new String(message.get(0)).equals(kind);
    }

    List<byte[]> receive() throws IOException {
        List<byte[]> words = new ArrayList<>();
        for (int count = commands.readInt(); count > 0; count--) {
            words.add(commands.readNBytes(commands.readInt()));
        }
        return words;
    }

    void send(String kind, List<String> rest) {
        List<String> words = new ArrayList<>(rest);
        words.add(0, kind);
        ByteArrayOutputStream message = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(message)) {
            out.writeInt(words.size());
            for (String word : words) {
                byte[] bytes = word.getBytes();
                out.writeInt(bytes.length);
                out.write(bytes);
            }
            message.writeTo(replies);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
