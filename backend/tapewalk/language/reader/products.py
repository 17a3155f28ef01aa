"""Products written without a `*`: `3x`, `2(x+1)`, `(x+1)(x-1)`."""

from dataclasses import dataclass
from itertools import pairwise

from tapewalk.language.reader.tokens import (
    SIGNS,
    ReadError,
    Statement,
    Token,
    added,
    as_read,
    as_typed,
    partners,
    value_end,
    words,
)

# The functions that people write as mathematics does, as in `sin x` and `sin^2(x)`.
MATHS_FUNCTIONS = words(
    "sin cos tan sinh cosh tanh arcsin arccos arctan asin acos atan exp log ln log2 log10 sqrt "
    "cbrt abs erf relu sigmoid softplus softmax sum mean max min norm det"
)
_TRANSFORMS = words(
    "grad value_and_grad jacobian jacfwd jacrev hessian elementwise_grad egrad jit vmap"
)
_ARITHMETIC = words("+ - * / ** @ % //")
_BINDS_AMBIGUOUSLY = ("/", "//", "%", "**")


@dataclass(frozen=True)
class FunctionNames:
    """What the text alone says about a program's names."""

    defined: frozenset[str]
    assigned: frozenset[str]

    def __contains__(self, name: str) -> bool:
        return name in self.defined or (name in MATHS_FUNCTIONS and name not in self.assigned)


def function_names(statements: list[Statement]) -> FunctionNames:
    defined: set[str] = set()
    assigned: set[str] = set()
    for _, tokens in statements:
        if tokens[0].text in ("def", "class") and len(tokens) > 1:
            defined.add(tokens[1].text)
        elif len(tokens) > 2 and tokens[1].text == "=":
            makes_function = tokens[2].text == "lambda" or (
                tokens[-1].text == ")"
                and any(token.text in _TRANSFORMS for token in tokens[2:5])
                and not any(a.text == ")" and b.text == "(" for a, b in pairwise(tokens))
            )
            (defined if makes_function else assigned).add(tokens[0].text)
    return FunctionNames(frozenset(defined), frozenset(assigned))


def with_products(tokens: list[Token], functions: FunctionNames) -> list[Token]:
    result = tokens[:1]
    partner = partners(tokens)
    product_ends: set[int] = set()
    for index in range(1, len(tokens)):
        before, token = tokens[index - 1], tokens[index]
        if before.raised and not token.raised:
            _refuse_after_superscript(before, token)
        starts_factor = token.kind == "name" or token.text == "("
        if before.kind == "number":
            multiplies = starts_factor or token.text == "["
        elif before.raised:
            multiplies = starts_factor and (not token.raised or before.kind == "name")
        elif before.text == ")" and (token.text == "(" or (starts_factor and not token.spaced)):
            opener = partner[index - 1]
            multiplies = opener in product_ends or _is_value(tokens, opener, partner, functions)
        else:
            multiplies = False
        if multiplies:
            _refuse_ambiguity(tokens, index, partner, functions)
            product_ends.add(index)
            result.append(added("*", before.end, spaced=token.spaced))
        result.append(token)
    return result


def _is_value(
    tokens: list[Token], opener: int, partner: dict[int, int], functions: FunctionNames
) -> bool:
    """Whether the bracket at `opener` ends a value, so that what follows it cannot be a call."""
    if opener and tokens[opener - 1].ends_value:
        callee = tokens[opener - 1].text
        return callee in functions and callee not in functions.defined
    outermost = []
    index = opener + 1
    while index < partner[opener]:
        outermost.append(tokens[index])
        index = max(index, partner.get(index, index)) + 1
    if not outermost or any(token.kind == "keyword" for token in outermost):
        return False
    if any(token.text in _ARITHMETIC or token.kind == "number" for token in outermost):
        return True
    if outermost[-1].text == "(":
        last = partner[partner[opener] - 1]
        return _is_value(tokens, last, partner, functions)
    return outermost[-1].kind == "name" and outermost[-1].text not in functions


def _refuse_after_superscript(last: Token, token: Token) -> None:
    if token.text in ("**", ".", "["):
        raise ReadError.at(
            [last, token],
            f"It is not clear what `{token.typed}` applies to after a superscript.",
            "Put the power in brackets, as in `(x²).sum()`.",
        )


def _refuse_ambiguity(
    tokens: list[Token], index: int, partner: dict[int, int], functions: FunctionNames
) -> None:
    """`tokens[index]` starts the right factor of a product without a `*`."""
    start = _value_start(tokens, index - 1, partner)
    operator = _operator_before(tokens, start)
    if operator < 1 or tokens[operator].text not in _BINDS_AMBIGUOUSLY:
        return
    base = tokens[operator - 1]
    if tokens[operator].text == "**" and base.text in functions:
        raise _power_of_function(tokens, operator, index)
    if tokens[operator].raised:
        # A superscript shows where it ends, but `1/x²y` is as unclear as `1/2x`.
        start = _value_start(tokens, operator - 1, partner)
        operator = _operator_before(tokens, start)
        if operator < 1 or tokens[operator].text not in _BINDS_AMBIGUOUSLY:
            return
    if not tokens[operator - 1].ends_value:
        return
    first = _value_start(tokens, operator - 1, partner)
    end = value_end(tokens, index)
    outer = as_typed(tokens[first : operator + 1])
    left, right = as_typed(tokens[operator + 1 : index]), as_typed(tokens[index:end])
    raise ReadError.at(
        tokens[first:end],
        f"`{as_typed(tokens[first:end])}` can be read in two ways.",
        f"Write `({outer}{left})*{right}` or `{outer}({left}*{right})`.",
    )


def _value_start(tokens: list[Token], last: int, partner: dict[int, int]) -> int:
    """Where the value that ends at `last` begins, with the name that it calls or indexes."""
    start = min(last, partner.get(last, last))
    if start < last and start and tokens[start - 1].kind == "name":
        start -= 1
    while start > 1 and tokens[start - 1].text == "." and tokens[start - 2].kind == "name":
        start -= 2
    return start


def _operator_before(tokens: list[Token], start: int) -> int:
    index = start - 1
    while index > 0 and tokens[index].text in SIGNS and not tokens[index - 1].ends_value:
        index -= 1
    return index


def _power_of_function(tokens: list[Token], operator: int, index: int) -> ReadError:
    name = tokens[operator - 1].text
    end = value_end(tokens, index)
    argument = as_typed(tokens[index:end])
    call = name + (argument if tokens[index].text == "(" else f"({argument})")
    exponent = as_read(tokens[operator + 1 : index])
    hint = f"Write `{call}^{exponent}`."
    if exponent.strip("()") == "-1" and name in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
        hint = f"Write `arc{call}` for the inverse function, or `1/{call}`."
    return ReadError.at(
        tokens[operator - 1 : end],
        f"`{name}` is a function, and the power goes after its brackets.",
        hint,
    )
