package classfs.checkout;

import java.math.BigDecimal;

/** A payment service. */
public interface Payments {
    void charge(String customer, BigDecimal amount);
}
