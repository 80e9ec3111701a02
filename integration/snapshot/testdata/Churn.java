import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.function.LongUnaryOperator;
import java.util.zip.Deflater;
import javax.management.ObjectName;

/**
 * This class makes the JVM free and reuse each kind of its memory. The result depends on all that it
 * has kept and on new memory being zero, and is the same in every JVM after the same rounds.
 */
class Churn {
    static final Random RANDOM = new Random(1);
    static final List<long[]> HEAP = new ArrayList<>();
    static final ByteBuffer[] DIRECT = new ByteBuffer[200];
    static final LongUnaryOperator[] CLASSES = new LongUnaryOperator[300];
    static long sum;

    static long run(int rounds) throws Exception {
        for (int round = 0; round < rounds; round++) {
            growHeap();
            replaceDirectBuffers();
            replaceClasses();
            runThreads();
            HEAP.removeIf(array -> RANDOM.nextInt(8) > 0);
            System.gc(); // The test's options make this shrink the heap.
            ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"), "systemTrimNativeHeap", null, null);
        }
        return sum;
    }

    static void add(long value) {
        sum = sum * 31 + value;
    }

    static void growHeap() {
        for (int i = 0; i < 600; i++) {
            long[] array = new long[i % 200 == 0 ? 500_000 : RANDOM.nextInt(10_000)];
            add(Arrays.hashCode(array));
            Arrays.fill(array, RANDOM.nextLong());
            HEAP.add(array);
        }
        HEAP.forEach(array -> add(Arrays.hashCode(array)));
    }

    static void replaceDirectBuffers() {
        for (int i = 0; i < DIRECT.length; i++) {
            if (DIRECT[i] == null || RANDOM.nextBoolean()) {
                DIRECT[i] = ByteBuffer.allocateDirect(8 * RANDOM.nextInt(i % 50 == 0 ? 100_000 : 4000));
                for (long value = RANDOM.nextLong(); DIRECT[i].hasRemaining(); ) {
                    DIRECT[i].putLong(value);
                }
            }
            add(DIRECT[i].rewind().hashCode());
        }
    }

    /** Each copy of this class takes metaspace and compiled code, and is unloaded once it is replaced. */
    public static class Step implements LongUnaryOperator {
        static long calls;

        public long applyAsLong(long value) {
            return value * 7 + calls++;
        }
    }

    static void replaceClasses() throws Exception {
        byte[] code;
        try (InputStream in = Churn.class.getResourceAsStream("Churn$Step.class")) {
            code = in.readAllBytes();
        }
        for (int i = 0; i < CLASSES.length; i++) {
            if (CLASSES[i] == null || RANDOM.nextBoolean()) {
                CLASSES[i] = (LongUnaryOperator) MethodHandles.lookup().defineHiddenClass(code, true).lookupClass().getConstructor().newInstance();
            }
            for (int call = 0; call < 300; call++) {
                sum = CLASSES[i].applyAsLong(sum);
            }
        }
    }

    static void runThreads() throws Exception {
        List<FutureTask<Long>> tasks = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            byte[] input = new byte[20_000];
            RANDOM.nextBytes(input);
            tasks.add(new FutureTask<>(() -> descend(1000, input)));
            new Thread(tasks.get(i)).start();
        }
        for (FutureTask<Long> task : tasks) {
            add(task.get());
        }
    }

    /** Fills the stack, and has zlib take memory from the thread's arena. */
    static long descend(int depth, byte[] input) {
        if (depth > 0) {
            return descend(depth - 1, input) * 3 + input[depth];
        }
        Deflater deflater = new Deflater();
        byte[] output = new byte[2 * input.length];
        deflater.setInput(input);
        deflater.finish();
        deflater.deflate(output);
        deflater.end();
        return Arrays.hashCode(output);
    }
}
