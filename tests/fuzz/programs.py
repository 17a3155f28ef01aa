"""Programs that mostly parse, so that they reach the interpreter. Their meaning is arbitrary."""

import tapewalk.libraries  # noqa: F401  (it fills the namespaces)
from tapewalk.language import namespaces
from tapewalk.language.runtime.values import Namespace

PRELUDE = """\
x = 1.5; v = [1, -2, 0]; A = [[2, 1], [1, 3]]; n = 2; z = 1 + 2j
ps = [ones(2), randn(2, 2)]; d = {'a': 1}
def f(t, u=2): return t * u
"""
# With it a program is Python's, and PyTorch's rules hold.
IMPORTS = """\
import torch
w = torch.tensor([1., 2.], requires_grad=True); y = w * w; A = np.array(A); v = A[0]
class C:
    def __init__(self, t): self.data = t
    def __add__(self, t): return C(self.data * t)
z = C(x)
"""
NAMES = ["x", "v", "A", "n", "z", "ps", "d", "f", "y", "w"]
LITERALS = [
    *["0", "1", "2", "-1", "3", "0.5", "1e308", "10**9", "2**70", "inf", "nan", "1j", "True"],
    *["None", "...", "'a'", "'ij->i'", "'{}'", "'%d'", "()", "[]", "{}", "(2, 2)", "(0,)", "[[]]"],
    *["range(3)", "zeros(0)", "ones((1, 2, 2))", "ones((1, 1, 3, 3))", "(v > 0)", "sin", "np"],
]
OPERATORS = "+ - * / ** ^ @ % // & | < == != in is and or".split()  # noqa: SIM905
KEYWORDS = "axis dim keepdims dtype shape size requires_grad argnums key lr out inplace".split()  # noqa: SIM905
SPECIAL = """add radd iadd neg lt eq hash bool len iter next call getitem setitem contains getattr
setattr repr str format float enter exit init class dict""".split()  # noqa: SIM905
EXPRESSIONS = [
    *["(E O E)", "(E O E)", "-E", "~E", "(not E)", "(E if E else E)", "[E, E]", "[E]", "(E, E)"],
    *["F(E)", "F(E)", "F(E, E)", "F(E, E)", "F(E, E, E)", "F(E, K=E)", "F(*E)", "F()", "F(**E)"],
    *["N.M", "N.M()", "N.M(E)", "(E).M(E, E)", "(E).M(K=E)", "N(E)", "N(E, E)", "(E)(E)", "F"],
    *["N[E]", "N[E:E]", "N[::E]", "N[E, E]", "(E)[E]", "{E: E}", "[*E, E]", "(lambda N: E)"],
    *["[E for N in E]", "[E for N, N in E if E]", "{E: E for N in E}", 'f"{E:.2f}{E}"'],
    *["grad(E, N)", "grad(f)(E)", "jvp(f, E, E)", "jacobian(lambda N: E)(E)", "param(E)"],
    *["{E, E}", "{E for N in E}", "C(E)", "plt.plot(E)", "nn.Sequential(E)", "(E).D"],
]
STATEMENTS = [
    *["N = E", "N = E", "E", "E", "N += E", "N *= E", "N, N = E", "N, *N = E", "N[E] = E"],
    *["N[E] -= E", "N[E][E] = E", "N.data -= E", "N.grad = E", "N.requires_grad = E", "print(E)"],
    *["(E).backward()", "N.append(E)", "N.add_(E)", "N.grad.zero_()", "del N", "assert E"],
    *["if E: S", "for N in E: S", "while E: S", "with no_grad(): S", "with E: S", "import torch"],
    *["def N(N): return E", "def f(t): S", "@op\ndef f(t): return E", "@E\ndef N(t): return E"],
    *["@f.vjp\ndef N(w, t): return E", "@f.jvp\ndef N(w, t): return E", "import jax", "global N"],
    *["try: S\nexcept: S", "class C:\n def __mul__(N, t): return E", "N.data = E", "del N[E]"],
    *["N += [E]", "N = N + [E]", "y.sum().backward()", "N = N.detach().requires_grad_()"],
    *["C.D = lambda *t: E", "C.D = E", "z.data = E", "C.data = property(E, E)", "del N.data"],
    *["raise E", "try: S\nexcept E as N: S\nfinally: S", "with E as N: S", "class N(E): S"],
]


def _paths(prefix, space, depth=0):
    for name in sorted(space.names()):
        if not isinstance(member := space.find(name), Namespace):
            yield prefix + name
        elif depth < 3 and name in space.members:
            yield from _paths(f"{prefix}{name}.", member, depth + 1)


_TABLES = (
    namespaces.torch_methods,
    namespaces.list_methods,
    namespaces.dict_methods,
    namespaces.set_methods,
    namespaces.text_methods,
)
METHODS = sorted(set().union(*(table.names() for table in _TABLES)))
FUNCTIONS = [*sorted(namespaces.bare.names()), *_paths("", namespaces.bare)]
WORDS = {"N": NAMES, "O": OPERATORS, "K": KEYWORDS, "F": FUNCTIONS, "M": METHODS}
WORDS["D"] = [f"__{name}__" for name in SPECIAL]


def program(pick):
    """`pick(options)` makes each choice."""

    def fill(template, depth):
        return "".join(piece(letter, depth) for letter in template)

    def piece(letter, depth):
        if letter == "E":
            if depth > 2 or pick([True, False]):
                return pick(pick([NAMES, NAMES[:3], LITERALS]))
            return fill(pick(EXPRESSIONS), depth + 1)
        if letter == "S":
            return fill(pick(STATEMENTS[:22]), depth + 1)
        return pick(WORDS[letter]) if letter in WORDS else letter

    start = PRELUDE + pick(["", IMPORTS])
    return start + "\n".join(fill(pick(STATEMENTS), 0) for _ in range(pick([1, 2, 3, 4])))
