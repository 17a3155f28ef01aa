"""Sums of thousands of terms, which are too deep a tree for Python's parser.

`>>` binds just more loosely than `+`, and programs cannot use it. So `a + b + c + d` is parsed as
the shallower `a + b >> 0 + c + d`, and then `a + b` is put in the place of the `0`.
"""

import ast

from tapewalk.language.reader.tokens import CLOSER_OF, CLOSERS, SIGNS, Token, added

_TERMS_IN_A_PIECE = 200


def cut(tokens: list[Token]) -> list[Token]:
    if len(tokens) < 2 * _TERMS_IN_A_PIECE:
        return tokens
    result: list[Token] = []
    terms = [0]  # in each open bracket
    for token in tokens:
        if token.text in CLOSER_OF:
            terms.append(0)
        elif token.text in CLOSERS:
            terms.pop()
        elif token.text in SIGNS and result and result[-1].ends_value:
            terms[-1] += 1
            if terms[-1] % _TERMS_IN_A_PIECE == 0:
                result += [added(">>", token.start), added("0", token.start, "number")]
        result.append(token)
    return result


def rejoin(node: ast.BinOp) -> None:
    """If `node` is a cut, turn it back into the sum."""
    if not isinstance(node.op, ast.RShift):
        return
    piece = inner = node.right
    assert isinstance(piece, ast.BinOp)
    while isinstance(inner, ast.BinOp):
        inner.lineno = node.lineno
        innermost, inner = inner, inner.left
    innermost.left = node.left
    node.left, node.op, node.right = piece.left, piece.op, piece.right
