"""What the words and signs in a formula mean, for those that a first-year student may not know."""

from tapewalk.engine.op import Op
from tapewalk.explain.expression import Apply, Expression, parts_of
from tapewalk.schema.trace import Term

_COPIES = "sum_of_copies(g)", "adds up, for each element, what all of its copies get"
_BY_OPERATION = {
    "broadcast_to": ("broadcast_to(a, shape)", "repeats a until it has that shape"),
    "sum_to": ("sum_to(a, shape)", "adds up the elements of a until it has that shape"),
    "scatter": ("put_back(g, at)", "is zeros, with g added at the places that were read"),
    **dict.fromkeys(["untile", "unrepeat", "unpad"], _COPIES),
    "times_ones": ("ones(shape)", "is all 1s, since each element adds to its sum with slope 1"),
    "times_identity": ("I", "is the identity matrix"),
    "outer": ("outer(a, b)", "has a[i] · b[j] in row i and column j"),
    "sign": ("sign(x)", "is x/|x|: 1 or −1 for a real number, and 0 at 0"),
    "conj": ("conj(z)", "is z with the sign of its imaginary part flipped, written with a bar"),
    "floor_divide": ("a // b", "is a/b rounded down"),
    "expm1": ("expm1(x)", "is exp(x) − 1"),
    "log1p": ("log1p(x)", "is ln(1 + x)"),
    "logaddexp": ("logaddexp(a, b)", "is ln(exp(a) + exp(b))"),
    "first_equal": ("first(a == b)", "is true only at the first place where they are equal"),
    "previous": ("previous(y)", "is y moved one place on, with 1 in front"),
    "carry": ("carry(g, x)", "is a running sum of g, multiplied by each element of x it passes"),
    "product_of_others": ("product_of_others(x)", "has at each place the product of all the rest"),
    "sort_like": ("sort_like(a, x)", "moves the elements of a as sorting moves those of x"),
    "unsort": ("unsort(g, x)", "undoes, on g, the moves that sorted x"),
    "spread": ("spread(g)", "copies g to every element that went into each sum"),
    "relu": ("relu(x)", "is x where x is positive, and 0 elsewhere"),
    "leaky_relu": ("leaky_relu(x)", "is x where x is positive, and a small part of x elsewhere"),
    "elu": ("elu(x)", "is x where x is positive, and alpha · (exp(x) − 1) elsewhere"),
    **dict.fromkeys(["sigmoid", "sigmoid_slope"], ("sigmoid(x)", "is σ(x) = 1/(1 + exp(−x))")),
    "negative_side": ("negative_side(x)", "is x where x is negative, and 0 elsewhere"),
    "silu": ("silu(x)", "is x · sigmoid(x)"),
    "softplus": ("softplus(x)", "is ln(1 + exp(x))"),
    "gelu": ("gelu(x)", "is x · Φ(x), where Φ is the area under the bell curve up to x"),
    "softmax": ("softmax(x)", "is exp(x) / sum(exp(x)): probabilities that add up to 1"),
    "log_softmax": ("log_softmax(x)", "is ln(softmax(x))"),
    "logsumexp": ("logsumexp(x)", "is ln(sum(exp(x)))"),
    "normal_cdf": ("Φ(x)", "is the area under the bell curve up to x"),
    "normal_pdf": ("φ(x)", "is the bell curve, exp(−x²/2)/√(2π)"),
    "layer_norm": ("layer_norm(x)", "shifts and scales each row to mean 0 and variance 1"),
    "mse_loss": ("mse_loss(a, b)", "is the squared error (a − b)², averaged by default"),
    "cross_entropy": ("cross_entropy", "is −ln of the probability that softmax gives the truth"),
    "onehot": ("onehot(k)", "has 1 at the place of class k, and 0 elsewhere"),
    "conv_transpose": ("conv_transpose(g, K)", "adds g[p] · K onto the window of each position p"),
    "correlate": ("correlate(X, g)", "adds up g[p] times the window of X at each position p"),
    "pool_like": ("pool_like(a, X)", "reads a where X is largest in each window"),
    "unpool": ("unpool(g, X)", "is zeros, with g added where X is largest in each window"),
    "solve": ("solve(A, b)", "is the x for which A @ x = b"),
    "symmetric": ("sym(A)", "is (A + Aᵀ)/2"),
    "lower_half": ("lower_half(A)", "is the lower triangle of A, with its diagonal halved"),
    "cofactors": ("cofactors(A)", "is det(A) · inv(A)ᵀ, and exists for a singular A too"),
    "inverse_gaps": ("inverse_gaps(w)", "has 1/(w[j] − w[i]) in row i and column j, 0 if i = j"),
    "mirrored_twice": ("mirrored_twice", "doubles each frequency that stands for two"),
}


def terms_in(expression: Expression, text: str) -> list[Term]:
    """`text` is the expression as it is written."""
    calls = [part for part in parts_of(expression) if isinstance(part, Apply)]
    ops = (call.op for call in calls)
    found = [_BY_OPERATION.get(op.name) for op in ops if op.family != "custom" and _shows(op, text)]
    if "None" in text and "[" in text:
        found.append(("None", "in an index adds an axis: v[:, None] is v as a column"))
    if "axis=" in text and "keepdims" not in text and any(c.params.get("keepdims") for c in calls):
        found.append(("axis=", "here keeps its axis, as with keepdims=True"))
    if "⊙" in text:
        found.append(("⊙", "multiplies element by element"))
    return [
        {"term": term, "meaning": meaning} for term, meaning in dict(filter(None, found)).items()
    ]


def _shows(op: Op, text: str) -> bool:
    """A guard is written only on its own node."""
    return op.text != "$0" or op.name in text
