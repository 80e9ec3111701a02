package classfs.calculator

sealed interface Expression

data class Literal(val value: Double) : Expression

data class Binary(val operator: Operator, val left: Expression, val right: Expression) : Expression

enum class Operator(val symbol: String, val precedence: Int, val apply: (Double, Double) -> Double) {
    PLUS("+", 1, Double::plus),
    MINUS("-", 1, Double::minus),
    TIMES("*", 2, Double::times),
    DIVIDE("/", 2, Double::div),
}

/** Parses arithmetic by precedence climbing. */
class Parser(text: String) {
    private val tokens = Regex("""[\d.]+|\S""").findAll(text).mapTo(ArrayDeque()) { it.value }

    fun expression(precedence: Int = 1): Expression {
        var left = operand()
        while (true) {
            val next = Operator.entries.find { it.symbol == tokens.firstOrNull() && it.precedence >= precedence } ?: return left
            tokens.removeFirst()
            left = Binary(next, left, expression(next.precedence + 1))
        }
    }

    private fun operand(): Expression = when (val token = tokens.removeFirst()) {
        "(" -> expression().also { require(tokens.removeFirstOrNull() == ")") { "a bracket is not closed" } }
        else -> Literal(token.toDouble())
    }
}

fun Expression.evaluate(): Double = when (this) {
    is Literal -> value
    is Binary -> operator.apply(left.evaluate(), right.evaluate())
}

fun main(args: Array<String>) = args.forEach { println("$it = ${Parser(it).expression().evaluate()}") }
