package classfs.checkout;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoInteractions;
import static org.mockito.Mockito.when;

import classfs.checkout.Checkout.Line;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CheckoutTest {
    private final Prices prices = mock();
    private final Payments payments = mock();
    private final Checkout checkout = new Checkout(prices, payments);

    @BeforeEach
    void priceTea() {
        when(prices.of("tea")).thenReturn(Optional.of(new BigDecimal("2.50")));
    }

    @ParameterizedTest
    @CsvSource({"1, 2.50", "4, 10.00"})
    void multipliesByTheCount(int count, BigDecimal total) {
        assertEquals(total, checkout.total(List.of(new Line("tea", count))));
    }

    @Test
    void chargesTheTotal() {
        checkout.pay("Ada", List.of(new Line("tea", 1), new Line("tea", 2)));
        verify(payments).charge("Ada", new BigDecimal("7.50"));
    }

    @Test
    void chargesNothingIfAnArticleHasNoPrice() {
        assertThrows(IllegalArgumentException.class, () -> checkout.pay("Ada", List.of(new Line("cake", 1))));
        verifyNoInteractions(payments);
    }
}
