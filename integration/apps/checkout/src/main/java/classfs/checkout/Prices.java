package classfs.checkout;

import java.math.BigDecimal;
import java.util.Optional;

/** A price list. */
public interface Prices {
    Optional<BigDecimal> of(String article);
}
