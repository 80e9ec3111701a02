package classfs.fatjar;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/**
 * Reads the index of a fat jar, in the format that index.go describes, and the bytes of its entries. An entry
 * is identified by its offset in the index, and 0 means none.
 */
final class Index {
    static final int STORED = 0, DEFLATED = 1, FOLDER = 2, UNSURE = 3;

    private static final int MEMBER = 4, KIND = 6, SIZE = 8, RAW_SIZE = 12, HEADER = 16, ROM = 20, NAME = 24;

    /** A larger resource is left to the real loader, which streams it. */
    private static final int MAX_RESOURCE = 1 << 20;

    private final ByteBuffer index, rom;
    private final int buckets;
    final String[] members;

    /** Unlike a channel, this file is not closed when a thread that reads it is interrupted. */
    private final RandomAccessFile jar;
    private final Inflater inflater = new Inflater(true);

    Index(String indexFile, String romFile, Path jarFile, String stamp) throws IOException {
        index = map(indexFile);
        rom = romFile != null ? map(romFile) : null;
        buckets = index.getInt(0);
        int names = index.getInt(4);
        byte[] text = new byte[index.limit() - names];
        index.duplicate().position(names).get(text);
        members = new String(text, StandardCharsets.UTF_8).split("\n");

        jar = new RandomAccessFile(jarFile.toFile(), "r");
        if (!stampOf(jarFile).equals(stamp)) {
            jar.close();
            throw new IOException("the index is of another jar");
        }
    }

    private static ByteBuffer map(String file) throws IOException {
        try (FileChannel channel = FileChannel.open(Path.of(file))) {
            return channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size());
        }
    }

    private static String stampOf(Path file) throws IOException {
        Map<String, Object> stat = Files.readAttributes(file, "unix:size,ino,ctime");
        long ctime = ((FileTime) stat.get("ctime")).to(TimeUnit.MICROSECONDS);
        return stat.get("size") + "." + Long.toUnsignedString((Long) stat.get("ino")) + "." + ctime;
    }

    /** Returns the first of the entries with a name, which must be ASCII. */
    int first(String name) {
        int hash = name.hashCode();
        return match(index.getInt(8 + 4 * ((hash ^ hash >>> 16) & (buckets - 1))), name);
    }

    int next(int entry, String name) {
        return match(index.getInt(entry), name);
    }

    private int match(int entry, String name) {
        while (entry != 0 && !isNamed(entry, name)) {
            entry = index.getInt(entry);
        }
        return entry;
    }

    private boolean isNamed(int entry, String name) {
        int i = name.length();
        if (index.getChar(entry + NAME) != i) {
            return false;
        }
        // Names mostly differ at their ends.
        while (i > 0 && index.get(entry + NAME + 1 + i) == name.charAt(i - 1)) {
            i--;
        }
        return i == 0;
    }

    int member(int entry) {
        return index.getChar(entry + MEMBER);
    }

    int kind(int entry) {
        return index.getChar(entry + KIND);
    }

    /** Returns the content of a resource, or null if the real loader should. */
    InputStream stream(int entry) {
        ByteBuffer content = index.getInt(entry + SIZE) <= MAX_RESOURCE ? content(entry) : null;
        if (content == null || content.hasArray()) {
            return content == null ? null : new ByteArrayInputStream(content.array());
        }
        byte[] bytes = new byte[content.remaining()];
        content.get(bytes);
        return new ByteArrayInputStream(bytes);
    }

    /** Returns the content of a file, or null if it cannot be read. The real loader then reports why. */
    ByteBuffer content(int entry) {
        int size = index.getInt(entry + SIZE), shared = index.getInt(entry + ROM);
        if (shared != 0) {
            return rom.duplicate().position(shared).limit(shared + size);
        }
        try {
            return kind(entry) <= DEFLATED ? ByteBuffer.wrap(read(entry, size)) : null;
        } catch (IOException | DataFormatException e) {
            return null;
        }
    }

    private synchronized byte[] read(int entry, int size) throws IOException, DataFormatException {
        byte[] header = new byte[30], raw = new byte[index.getInt(entry + RAW_SIZE)];
        long offset = Integer.toUnsignedLong(index.getInt(entry + HEADER));
        jar.seek(offset);
        jar.readFully(header);
        if (header[0] != 'P' || header[1] != 'K' || header[2] != 3 || header[3] != 4) {
            throw new IOException("no local header");
        }
        jar.seek(offset + header.length + zipShort(header, 26) + zipShort(header, 28)); // The name and the extra field follow the header.
        jar.readFully(raw);
        if (kind(entry) == STORED) {
            return raw;
        }
        byte[] content = new byte[size];
        inflater.reset();
        inflater.setInput(raw);
        if (inflater.inflate(content) != size || !inflater.finished() && inflater.inflate(header) != 0) {
            throw new DataFormatException("the entry has another size than it states");
        }
        return content;
    }

    private static int zipShort(byte[] bytes, int at) {
        return bytes[at] & 0xff | (bytes[at + 1] & 0xff) << 8;
    }
}
