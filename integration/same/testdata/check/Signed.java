package check;

import java.math.BigInteger;
import java.security.Provider;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

/** Prints who signed BouncyCastle, and uses one of its ciphers. */
public class Signed {
    public static void run() throws Exception {
        try {
            Class<?> c = Class.forName("org.bouncycastle.jce.provider.BouncyCastleProvider");
            System.out.println("signers " + (c.getSigners() == null ? "none" : c.getSigners().length));
            Cipher cipher = Cipher.getInstance("Twofish/ECB/NoPadding", (Provider) c.getConstructor().newInstance());
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[16], "Twofish"));
            System.out.println("cipher " + new BigInteger(1, cipher.doFinal(new byte[16])).toString(16));
        } catch (SecurityException e) {
            System.out.println("refused: " + e.getMessage());
        }
    }
}
