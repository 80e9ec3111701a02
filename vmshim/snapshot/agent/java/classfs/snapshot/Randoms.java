package classfs.snapshot;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;

/** This class keeps track of the JDK's generators that were given no seed, and gives each restore its own. */
public final class Randoms {
    private static final String SECURE = "sun.security.provider.";
    private static final Class<?> SHA1 = Internals.find(SECURE + "SecureRandom");
    private static final Class<?> DRBG = Internals.find(SECURE + "AbstractDrbg");
    private static final Class<?> DEVICE = Internals.find(SECURE + "NativePRNG$RandomIO");
    private static final Field SHA1_STATE = Internals.field(SHA1, "state");

    /** These are the algorithms of RandomGenerator.of, from JDK 17 on. */
    private static final String[] ALGORITHMS = {
        "L32X64MixRandom", "L64X128MixRandom", "L64X128StarStarRandom", "L64X256MixRandom", "L64X1024MixRandom",
        "L128X128MixRandom", "L128X256MixRandom", "L128X1024MixRandom", "Xoroshiro128PlusPlus", "Xoshiro256PlusPlus",
    };

    private static final WeakSet UNSEEDED = new WeakSet();
    /** New generators get their seeds from these static counters. */
    private static final List<Field> SEEDERS = new ArrayList<>();
    private static volatile boolean watching = true;

    private Randoms() {}

    static void watch(Patches patches) {
        Patch random = patches.of(Random.class.getName());
        random.atEnd("<init>()", Randoms.class, "unseeded");
        random.atStart("setSeed(", Patch.THIS, Randoms.class, "seeded");
        addBarrier(random, "seedUniquifier(", "next(", "nextGaussian(");
        SEEDERS.add(Internals.field(Random.class, "seedUniquifier"));

        Patch local = patches.of(ThreadLocalRandom.class.getName());
        local.atStart("localInit(", Patch.NOTHING, Randoms.class, "threadBegins");
        addBarrier(local, "nextSeed(");
        SEEDERS.add(Internals.field(ThreadLocalRandom.class, "seeder"));
        for (Thread older : Thread.getAllStackTraces().keySet()) {
            UNSEEDED.add(older);
        }

        watchAlgorithm(patches, SplittableRandom.class, "nextSeed(");
        for (String algorithm : ALGORITHMS) {
            for (String home : new String[] {"jdk.random.", "jdk.internal.random."}) {
                Class<?> type = Internals.find(home + algorithm);
                if (type != null) {
                    watchAlgorithm(patches, type, algorithm.startsWith("L32") ? "nextInt()" : "nextLong()");
                }
            }
        }

        patches.of(SHA1.getName()).atStart("engineNextBytes(", Patch.THIS, Randoms.class, "sha1Draws");
        patches.of(SHA1.getName()).atEnd("<init>([B)", Randoms.class, "unseeded"); // This one seeds the others.
        patches.of(DRBG.getName()).atStart("engineNextBytes([BL", Patch.THIS, Randoms.class, "unseeded");
        patches.of(DEVICE.getName()).atStart("implNextBytes(", Patch.THIS, Randoms.class, "unseeded");
    }

    private static void watchAlgorithm(Patches patches, Class<?> type, String step) {
        Patch patch = patches.of(type.getName());
        patch.atStart("<init>()", Patch.NOTHING, RestoreBarrier.class, "pass");
        patch.atEnd("<init>()", Randoms.class, "unseeded");
        patch.atResult(type.getSimpleName().startsWith("Xo") ? "copy(" : "split(", Randoms.class, "derived");
        addBarrier(patch, step);
        for (Field field : type.getDeclaredFields()) {
            if (field.getType() == AtomicLong.class) {
                SEEDERS.add(Internals.field(type, field.getName()));
            }
        }
    }

    private static void addBarrier(Patch patch, String... methods) {
        for (String method : methods) {
            patch.atStart(method, Patch.NOTHING, RestoreBarrier.class, "pass");
        }
    }

    static void stopWatching() {
        watching = false;
    }

    /** The JDK calls this with a generator whose numbers nobody can expect to repeat. */
    public static void unseeded(Object generator) {
        RestoreBarrier.pass(null);
        if (watching) {
            UNSEEDED.add(generator);
        }
    }

    /** The JDK calls this with a generator that is given a seed. */
    public static void seeded(Object generator) {
        RestoreBarrier.pass(null);
        if (watching) {
            UNSEEDED.remove(generator);
        }
    }

    /** The JDK calls this with a generator and the one that it was split from. */
    public static void derived(Object child, Object parent) {
        if (watching && UNSEEDED.contains(parent)) {
            unseeded(child);
        }
    }

    /** A thread, virtual or not, calls this when it first uses ThreadLocalRandom. */
    public static void threadBegins(Object unused) {
        unseeded(Thread.currentThread());
    }

    /** SHA1PRNG seeds itself if it has no state when it is first used. */
    public static void sha1Draws(Object generator) {
        RestoreBarrier.pass(null);
        if (watching && Internals.get(SHA1_STATE, generator) == null) {
            unseeded(generator);
        }
    }

    /** Writes fields and takes none of the generators' locks, which threads at the barrier may hold. */
    static void renew() throws IOException, ReflectiveOperationException {
        try (DataInputStream fresh = new DataInputStream(new BufferedInputStream(new FileInputStream("/dev/urandom")))) {
            for (Field seeder : SEEDERS) {
                ((AtomicLong) seeder.get(null)).set(fresh.readLong() | 1); // Random's is multiplied, and must stay odd
            }
            for (Object generator : UNSEEDED.all()) {
                renew(generator, fresh);
            }
        }
    }

    private static void renew(Object generator, DataInputStream fresh) throws IOException, ReflectiveOperationException {
        if (generator instanceof Thread) {
            Internals.field(Thread.class, "threadLocalRandomSeed").setLong(generator, fresh.readLong());
        } else if (generator instanceof Random) {
            ((AtomicLong) Internals.field(Random.class, "seed").get(generator)).set(fresh.readLong() >>> 16);
            Internals.field(Random.class, "haveNextNextGaussian").setBoolean(generator, false);
        } else if (DEVICE.isInstance(generator)) {
            Internals.field(DEVICE, "buffered").setInt(generator, 0);
        } else if (DRBG.isInstance(generator)) {
            Internals.field(DRBG, "reseedCounter").setInt(generator, -1); // It then reseeds itself, as after an overflow.
        } else if (SHA1.isInstance(generator)) {
            if (SHA1_STATE.get(generator) != null) {
                fresh.readFully((byte[]) SHA1_STATE.get(generator));
            }
            Internals.field(SHA1, "remCount").setInt(generator, 0);
        } else {
            scramble(generator, fresh);
        }
    }

    /** The state of these algorithms is their variable numbers, but for the 1024-bit ones' array and index. */
    private static void scramble(Object generator, DataInputStream fresh) throws IOException, ReflectiveOperationException {
        for (Field declared : generator.getClass().getDeclaredFields()) {
            Field field = Internals.field(generator.getClass(), declared.getName());
            boolean variable = (field.getModifiers() & (Modifier.STATIC | Modifier.FINAL)) == 0;
            if (variable && field.getType() == long.class) {
                field.setLong(generator, fresh.readLong());
            } else if (variable && field.getType() == int.class && !field.getName().equals("p")) {
                field.setInt(generator, fresh.readInt());
            } else if (field.getName().equals("x")) {
                long[] state = (long[]) field.get(generator);
                for (int i = 0; i < state.length; i++) {
                    state[i] = fresh.readLong();
                }
            }
        }
    }
}
