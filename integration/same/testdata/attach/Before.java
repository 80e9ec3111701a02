package attach;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;

/** Gets an agent in the way that its first argument names, and then runs another program. */
public class Before {
    public static void main(String[] args) throws Throwable {
        if (args[0].equals("self")) {
            com.sun.tools.attach.VirtualMachine vm = com.sun.tools.attach.VirtualMachine.attach("" + ProcessHandle.current().pid());
            vm.loadAgent("agent.jar", "tally");
            vm.detach();
        } else if (args[0].equals("jcmd")) {
            System.out.println("waiting");
            System.in.read();
        }
        System.out.println(System.getProperty("agent"));
        // The JDK generates a class for these bound values, which has no file to show an agent.
        MethodType type = MethodType.methodType(int.class, int.class, int.class);
        System.out.println((int) MethodHandles.insertArguments(MethodHandles.lookup().findStatic(Math.class, "max", type), 0, 3, 4).invokeExact());
        Class.forName(args[1]).getMethod("main", String[].class).invoke(null, (Object) Arrays.copyOfRange(args, 2, args.length));
    }
}
