import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/** This class fills memory as native libraries do, and after a line of input says whether it behaves as they expect. */
public class Native {
    static final long BLOCK = 60_000, MAPPING = 4 << 20, LARGE = 40 << 20, DONTNEED = 4, WIPEONFORK = 18;
    static final int THREADS = 100, DEPTH = 5000;

    public static void main(String[] args) throws Throwable {
        long allocator = fill(map(), MAPPING), generator = fill(map(), MAPPING), large = fill(call("malloc", LARGE), LARGE);
        call("madvise", generator, MAPPING, WIPEONFORK);
        long[] blocks = new long[200];
        for (int i = 0; i < blocks.length; i++) {
            blocks[i] = fill(call("malloc", BLOCK), BLOCK);
        }
        CompletableFuture<Void> restored = new CompletableFuture<>();
        List<CompletableFuture<Long>> sums = new ArrayList<>();
        CountDownLatch deep = new CountDownLatch(THREADS);
        for (int i = 0; i < THREADS; i++) {
            sums.add(CompletableFuture.supplyAsync(() -> sumAfter(DEPTH, deep, restored), task -> new Thread(task).start()));
        }
        deep.await();
        System.out.println("ready");
        System.in.read();

        restored.complete(null);
        System.out.println("returned=" + sums.stream().allMatch(sum -> sum.join() == DEPTH * (DEPTH + 1) / 2));

        System.out.println("kept=" + (all(allocator, MAPPING, 1) && all(blocks[100], BLOCK, 1)));
        System.out.println("wiped=" + all(generator, MAPPING, 0));
        call("madvise", allocator, MAPPING, DONTNEED);
        System.out.println("purged=" + all(allocator, MAPPING, 0));
        System.out.println("grown=" + all(fill(call("realloc", large, 5 * LARGE) + LARGE, 4 * LARGE) - LARGE, 5 * LARGE, 1));
        for (long block : blocks) {
            call("free", block);
        }
        call("malloc_trim", 0);
        boolean cleared = true;
        for (int i = 0; i < 2 * blocks.length; i++) {
            cleared &= all(call("calloc", 1, BLOCK), BLOCK, 0);
        }
        System.out.println("cleared=" + cleared);
    }

    /** Keeps the numbers up to n on the stack until the restore. */
    static long sumAfter(long n, CountDownLatch deep, CompletableFuture<Void> restored) {
        if (n > 0) {
            return n + sumAfter(n - 1, deep, restored);
        }
        deep.countDown();
        restored.join();
        return 0;
    }

    static long map() throws Throwable {
        final int readWrite = 3, privateAnonymousNoReserve = 0x4022;
        return call("mmap", 0, MAPPING, readWrite, privateAnonymousNoReserve, -1, 0);
    }

    static long call(String name, long... args) throws Throwable {
        MemoryLayout[] types = new MemoryLayout[args.length];
        Arrays.fill(types, JAVA_LONG);
        Linker linker = Linker.nativeLinker();
        return (long) linker.downcallHandle(linker.defaultLookup().findOrThrow(name), FunctionDescriptor.of(JAVA_LONG, types))
                .invokeWithArguments(Arrays.stream(args).boxed().toList());
    }

    static long fill(long address, long size) {
        return MemorySegment.ofAddress(address).reinterpret(size).fill((byte) 1).address();
    }

    static boolean all(long address, long size, int value) {
        MemorySegment memory = MemorySegment.ofAddress(address).reinterpret(size);
        return memory.get(JAVA_BYTE, 0) == value && memory.asSlice(1).mismatch(memory.asSlice(0, size - 1)) < 0;
    }
}
