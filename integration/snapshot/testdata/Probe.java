import java.io.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.security.SecureRandom;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.random.RandomGeneratorFactory;
import org.crac.*;

/** Does what its arguments say, prints "ready", and then does what each line of its input says. */
public class Probe {
    static final List<Object> kept = new ArrayList<>();
    static final Map<String, Supplier<Object>> generators = new TreeMap<>();
    static final Map<String, AtomicInteger> ticks = new TreeMap<>();
    static final BlockingQueue<Long> raced = new LinkedBlockingQueue<>();
    static long wall, monotonic;

    public static void main(String[] args) throws Exception {
        for (String arg : args) {
            obey(arg);
        }
        System.out.println("ready");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = in.readLine()) != null; ) {
            obey(line);
        }
        System.exit(0);
    }

    static void obey(String order) throws Exception {
        String verb = order.split(":")[0], what = order.substring(order.indexOf(':') + 1);
        switch (verb) {
            case "say" -> System.out.println(what);
            case "complain" -> System.err.println(what);
            case "exit" -> System.exit(Integer.parseInt(what));
            case "halt" -> new ProcessBuilder("sh", "-c", "kill -KILL $PPID").start().waitFor();
            case "hook" -> Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("shut down")));
            case "env" -> System.out.println(what + "=" + System.getenv(what));
            case "child-env" -> new ProcessBuilder("printenv", what).inheritIO().start().waitFor();
            case "self" -> System.out.println(ProcessHandle.of(ProcessHandle.current().pid()).get().info().command().get());
            case "read" -> System.out.println(Files.exists(Path.of(what)) ? Files.readString(Path.of(what)) : "absent");
            case "list" -> System.out.println(new File(what).list().length);
            case "scratch" -> {
                File file = File.createTempFile("probe", null, new File("."));
                file.deleteOnExit();
                Files.readString(file.toPath());
            }
            case "unpack" -> Files.writeString(Path.of(what), "unpacked").toFile().deleteOnExit();
            case "mkdir" -> new File(what).mkdir();
            case "sh" -> new ProcessBuilder("sh", "-c", what).inheritIO().start().waitFor();
            case "listen" -> kept.add(new ServerSocket(Integer.parseInt(what), 1, InetAddress.getLoopbackAddress()));
            case "udp" -> kept.add(new java.net.DatagramSocket(0, InetAddress.getLoopbackAddress()));
            case "listen-unix" -> kept.add(ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(what)));
            case "default" -> {
                if (!Files.exists(Path.of(what))) {
                    Files.writeString(Path.of(what), "default");
                }
                Files.readString(Path.of(what));
            }
            case "native" -> {
                Path copy = Files.createTempFile(Path.of("").toAbsolutePath(), "native", ".so");
                Files.copy(Path.of(System.getProperty("java.home"), "lib", "libjsig.so"), copy, StandardCopyOption.REPLACE_EXISTING);
                copy.toFile().deleteOnExit();
                System.load(copy.toString());
            }
            case "copy-env" -> kept.add(new HashMap<>(System.getenv()));
            case "append" -> kept.add(new FileOutputStream(what, true));
            case "write" -> kept.add(new FileOutputStream(what));
            case "random-access" -> kept.add(Channels.newOutputStream(new RandomAccessFile(what, "rw").getChannel()));
            case "lock" -> kept.add(new FileOutputStream(what, true).getChannel().lock());
            case "overwrite" -> {
                FileChannel file = new FileOutputStream(what).getChannel();
                file.write(ByteBuffer.allocate(2));
                file.write(ByteBuffer.allocate(1), 0);
                kept.add(file);
            }
            case "replay" -> {
                try (InputStream journal = new FileInputStream(what)) {
                    System.out.println(journal.readAllBytes().length);
                } catch (FileNotFoundException e) {
                    System.out.println(0);
                }
            }
            case "touch" -> {
                new File(what).createNewFile();
                Files.setLastModifiedTime(Path.of(what), java.nio.file.attribute.FileTime.fromMillis(0));
            }
            case "exists" -> new File(what).exists();
            case "delete" -> Files.delete(Path.of(what));
            case "property" -> System.setProperty("probe", what);
            case "serve" -> serve(new ServerSocket(Integer.parseInt(what), 1, InetAddress.getLoopbackAddress()));
            case "serve-tls" -> serve(Tls.listen(Integer.parseInt(what)));
            case "resolve" -> System.out.println(InetAddress.getByName(what).getHostAddress());
            case "status" -> Files.readAllLines(Path.of("/proc/self/status")).forEach(line -> System.out.println(line.replace(":\t", "=")));
            case "gc" -> System.gc();
            case "churn" -> System.out.println(Churn.run(Integer.parseInt(what)));
            case "connect" -> kept.add(new Socket("127.0.0.1", Integer.parseInt(what)));
            case "spawn" -> kept.add(new ProcessBuilder("sleep", "600").start());
            case "use" -> {
                for (Object o : kept) {
                    (o instanceof Socket s ? s.getOutputStream() : (OutputStream) o).write('!');
                }
            }
            case "threads" -> {
                for (int i = Integer.parseInt(what); i > 0; i--) {
                    new Thread(() -> {
                        while (true) {
                            LockSupport.park();
                        }
                    }).start();
                }
            }
            case "stop-dead" -> Runtime.getRuntime().halt(Integer.parseInt(what));
            case "resource" -> register(what);
            case "checkpoint" -> {
                try {
                    Core.checkpointRestore();
                    System.out.println("restored");
                } catch (CheckpointException e) {
                    System.out.println("refused");
                }
            }
            case "generators" -> makeGenerators();
            case "draw" -> generators.forEach((name, generator) -> System.out.println(name + "=" + generator.get()));
            case "timers" -> startTimers();
            case "ticks" -> reportTicks();
            default -> throw new IllegalArgumentException(order);
        }
    }

    /** Answers each HTTP request with the property probe. */
    static void serve(ServerSocket server) {
        new Thread(() -> {
            while (true) {
                try (Socket client = server.accept()) {
                    BufferedReader request = new BufferedReader(new InputStreamReader(client.getInputStream()));
                    while (!request.readLine().isEmpty()) {}
                    client.getOutputStream().write(("HTTP/1.0 200 OK\r\n\r\n" + System.getProperty("probe")).getBytes());
                } catch (IOException e) {
                    e.printStackTrace();
                }
            }
        }).start();
    }

    static void register(String name) {
        Resource resource = new Resource() {
            public void beforeCheckpoint(Context<? extends Resource> context) {
                System.out.println("before " + name);
                if (name.equals("unwilling")) {
                    throw new IllegalStateException();
                }
            }

            public void afterRestore(Context<? extends Resource> context) {
                System.out.println("after " + name);
                if (name.equals("broken")) {
                    throw new IllegalStateException();
                }
            }
        };
        kept.add(resource);
        Core.getGlobalContext().register(resource);
    }

    static void makeGenerators() throws Exception {
        Random random = new Random(), gaussian = new Random(), seeded = new Random(42), reseeded = new Random(), subclass = new Random() {};
        reseeded.setSeed(42);
        SplittableRandom splittable = new SplittableRandom(), split = splittable.split(), seededSplit = new SplittableRandom(42).split();
        SecureRandom seededSha1 = SecureRandom.getInstance("SHA1PRNG");
        seededSha1.setSeed(42);
        ExecutorService pool = Executors.newSingleThreadExecutor();
        generators.putAll(Map.of(
                "Random", random::nextLong, "gaussian", gaussian::nextGaussian, "subclass", subclass::nextLong,
                "SplittableRandom", splittable::nextLong, "split", split::nextLong, "Math.random", Math::random, "UUID", UUID::randomUUID,
                "ThreadLocalRandom", () -> ThreadLocalRandom.current().nextLong(),
                "pooled", () -> CompletableFuture.supplyAsync(() -> ThreadLocalRandom.current().nextLong(), pool).join(),
                "new SplittableRandom", () -> new SplittableRandom().nextLong()));
        generators.putAll(Map.of("seeded Random", seeded::nextLong, "seeded later", reseeded::nextLong,
                "seeded split", seededSplit::nextLong, "seeded SHA1PRNG", seededSha1::nextLong));
        for (String algorithm : java.security.Security.getAlgorithms("SecureRandom")) {
            generators.put(algorithm, SecureRandom.getInstance(algorithm)::nextLong);
            SecureRandom prototype = SecureRandom.getInstance(algorithm);
            generators.put("new " + algorithm, () -> fresh(prototype).nextLong());
        }
        RandomGeneratorFactory.all().filter(f -> !f.name().endsWith("SecureRandom")).forEach(f -> {
            generators.put("algorithm " + f.name(), f.create()::nextLong);
            generators.put("seeded algorithm " + f.name(), f.create(42)::nextLong);
        });
        generators.values().forEach(Supplier::get);

        // A thread that draws as soon as it runs again, whether or not the agent has.
        Thread racer = new Thread(() -> {
            Random own = new Random();
            try {
                while (!Files.readSymbolicLink(Path.of("/proc/self/fd/0")).toString().startsWith("pipe:")) {
                    Thread.sleep(0, 1);
                }
                raced.add(own.nextLong());
            } catch (Exception e) {
                e.printStackTrace();
            }
        });
        racer.start();
        generators.put("racer", () -> CompletableFuture.supplyAsync(() -> {
            while (raced.isEmpty()) {
                Thread.yield();
            }
            return raced.peek();
        }).join());
    }

    static SecureRandom fresh(SecureRandom like) {
        try {
            return SecureRandom.getInstance(like.getAlgorithm());
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    static void startTimers() {
        AtomicInteger timer = new AtomicInteger(), executor = new AtomicInteger();
        ticks.putAll(Map.of("timer", timer, "executor", executor));
        wall = System.currentTimeMillis();
        monotonic = System.nanoTime();
        Executors.newScheduledThreadPool(1).scheduleAtFixedRate(executor::incrementAndGet, 0, 100, TimeUnit.MILLISECONDS);
        new Timer().scheduleAtFixedRate(new TimerTask() {
            public void run() {
                timer.incrementAndGet();
            }
        }, 0, 100);
    }

    /** Waits for each timer to fire twice more, and prints the counts and the clocks, in ms. */
    static void reportTicks() throws Exception {
        for (AtomicInteger count : ticks.values()) {
            for (int goal = count.get() + 2; count.get() < goal; ) {
                Thread.sleep(10);
            }
        }
        ticks.forEach((name, count) -> System.out.println(name + "=" + count));
        System.out.println("monotonic=" + (System.nanoTime() - monotonic) / 1_000_000);
        System.out.println("began=" + wall);
        System.out.println("now=" + System.currentTimeMillis());
    }
}
