"""Programs of the size that must be seen whole, and larger ones that must fold to be."""

NETWORK = """\
X = const(randn(4, 3))
W1 = randn(3, 5)
b1 = zeros(5)
W2 = randn(5, 3)
b2 = zeros(3)
h = relu(X @ W1 + b1)
scores = h @ W2 + b2
y = [0, 2, 1, 2]
loss = cross_entropy(scores, y)"""

BATCH_NORM = """\
x = randn(4, 3)
gamma = ones(3)
beta = zeros(3)
mu = mean(x, axis=0)
xc = x - mu
var = mean(xc**2, axis=0)
xhat = xc / sqrt(var + 1e-5)
y = gamma * xhat + beta
loss = sum(y**3)"""

LOOP = """\
def cell(h, w):
    return tanh(w * h + 0.1)

w = 0.9
h = 0.5
for t in range(30):
    h = cell(h, w)
loss = h * h"""

STAGED = """\
x = 1.5
y = -0.5
e = exp(x * y)
top = x + e
s = x - y
bottom = 1 + s**2
f = top / bottom"""

MICROGRAD = """\
a = -4.0
b = 2.0
c = a + b
d = a * b + b**3
c = c + c + 1
c = c + 1 + c - a
d = d + d * 2 + relu(b + a)
d = d + 3 * d + relu(b - a)
e = c - d
f = e**2
g = f / 2.0
g = g + 10.0 / f"""

CNN = """\
import torch
import torch.nn.functional as F
image = torch.randn(1, 1, 12, 12)
K1 = torch.randn(4, 1, 3, 3, requires_grad=True)
K2 = torch.randn(6, 4, 2, 2, requires_grad=True)
W = torch.randn(24, 3, requires_grad=True)
a = F.relu(F.conv2d(image, K1))
p = F.max_pool2d(a, 2)
q = F.max_pool2d(F.relu(F.conv2d(p, K2)), 2)
scores = q.reshape(1, 24) @ W / 20
loss = F.cross_entropy(scores, torch.tensor([1]))
loss.backward()"""

TRANSFORMER = """\
def norm(x):
    xc = x - mean(x, axis=-1, keepdims=True)
    var = mean(xc**2, axis=-1, keepdims=True)
    return xc / sqrt(var + 1e-5)

def attention(x):
    Q = x @ Wq
    K = x @ Wk
    V = x @ Wv
    A = softmax(Q @ K.T / 8**0.5)
    return A @ V @ Wo

def mlp(x):
    return relu(x @ W1) @ W2

X = const(randn(6, 8))
Wq = randn(8, 8) / 3
Wk = randn(8, 8) / 3
Wv = randn(8, 8) / 3
Wo = randn(8, 8) / 3
W1 = randn(8, 32) / 3
W2 = randn(32, 8) / 6
h = X + attention(norm(X))
out = h + mlp(norm(h))
loss = mean(out**2)"""

RECURRENT = """\
xs = const(randn(200, 3))
U = randn(3, 4)
W = randn(4, 4) / 2
b = zeros(4)
h = const(zeros(4))
for t in range(200):
    h = tanh(xs[t] @ U + h @ W + b)
loss = sum(h**2)"""

WHOLE = {
    "network": NETWORK,
    "batch-norm": BATCH_NORM,
    "loop": LOOP,
    "staged": STAGED,
    "micrograd": MICROGRAD,
    "cnn": CNN,
    "transformer": TRANSFORMER,
    "recurrent": RECURRENT,
}
