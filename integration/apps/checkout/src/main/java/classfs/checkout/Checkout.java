package classfs.checkout;

import java.math.BigDecimal;
import java.util.List;

/** Charges a customer for the articles in a basket. */
public record Checkout(Prices prices, Payments payments) {
    public record Line(String article, int count) {}

    public BigDecimal total(List<Line> basket) {
        return basket.stream().map(this::price).reduce(BigDecimal.ZERO, BigDecimal::add);
    }

    public void pay(String customer, List<Line> basket) {
        payments.charge(customer, total(basket));
    }

    private BigDecimal price(Line line) {
        return prices.of(line.article())
                .orElseThrow(() -> new IllegalArgumentException("no price for " + line.article()))
                .multiply(BigDecimal.valueOf(line.count()));
    }
}
