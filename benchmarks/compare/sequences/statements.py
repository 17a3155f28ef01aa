"""The statements that programs are made of.

A capital letter in braces is a variable that holds, at that point: A an array, T a tensor, P a
parameter, L a list of numbers, H a list of arrays or tensors, D a dict, N a number, I a whole
number, B a `Box`, S a `Scalar`, M a module, O an optimizer. Repeated with the same digit, as in
{A1}, it is the same variable. {new} is a name to assign to, and the rest are in `WORDS`.
"""

WORDS = {
    "c": ["0.5", "1.5", "-0.75", "2.25", "0.125", "-1.25", "2.0"],
    "k": ["1", "2", "3"],
    "i": ["0", "1", "-1"],
    "op": ["+", "-", "*"],
    "cmp": ["<", ">", "<=", ">="],
    "axis": ["0", "-1"],
    "part": ["0", "1", "-1", ":2", "1:", "::2", ":", "...", "0, 1", ":, 0", "1, :", ":, 1:"],
    "picks": ["[0, 1]", "[1, 1, 0]", "[0, 1], [1, 2]", ":, [2, 0]"],
    "shape": ["(3,)", "(2, 3)", "(3, 3)"],
    "smooth": ["tanh", "sin", "cos"],
}

PYTHON = [
    "{new} = {N} {op} {N}",
    "{new} = {N} {op} {c}",
    "{N} {op}= {N}",
    "{new} = {N} / {k}",
    "{new} = {N} ** 2",
    "{new} = math.{smooth}({N})",
    "{new} = max({N}, {c}) + min({N}, {N})",
    "{new} = abs({N} - 0.3)",
    "{new} = {N} if {N} {cmp} 0.3 else {c}",
    "{N1}, {N2} = {N2}, {N1} + {N2}",
    "{new} = {k}",
    "{new} = {I} {op} {I}",
    "{new} = {I} // {k}",
    "{new} = -{I} % ({k} + 1)",
    "{new} = ({I} * 1103515245 + 12345) ** 2 % 1009",
    "{new} = (3 ** 40 + {I}) % 1000",
    "{new} = int({N} * 1.7)",
    "{new} = round({N} * 1.3)",
    "{new} = math.floor({N} + 0.3)",
    "{new} = ({N} {cmp} 0.3) + ({N} {cmp} 0.7)",
    "print(isinstance({N1}, int), isinstance({N1}, float), isinstance({L}, list))",
    "{new} = [{c}, {c}, {c}]",
    "{new} = [{k}, {k}]",
    "{new} = [{N}, {N}]",
    "{new} = {L}",
    "{new} = {L}[:]",
    "{new} = list({L})",
    "{new} = {L} + {L}",
    "{new} = {L} + [{N}]",
    "{new} = {L} * 2",
    "{new} = [{N}] * {k}",
    "{new} = [v {op} {N} for v in {L}]",
    "{new} = [u * v for u, v in zip({L}, {L})]",
    "{new} = sorted({L})",
    "{new} = {L}[::-1]",
    "{new} = {L}[{i}]",
    "{new} = sum({L})",
    "{new} = len({L})",
    "{new} = {L}.pop()",
    "{L1} += [{L1}[-1] * {N}]",
    "{L} += {L}",
    "{L} *= 2",
    "{L}.append({N})",
    "{L}.extend([{N}, {c}])",
    "{L}.insert({i}, {N})",
    "{L}.reverse()",
    "{L}.sort()",
    "{L}[{i}] = {N}",
    "{L}[{i}] {op}= {N}",
    "{L}[:1] = [{N}, {c}]",
    "del {L}[{i}]",
    "print({L} == {L}, {N} in {L})",
    "for v in {L}:\n    v *= {c}",
    "for j in range(len({L1})):\n    {L1}[j] -= {c} * {N}",
    "for j in range({k}):\n    {N1} = {N1} * {c} + j",
    "rows = [[{c}] * 2] * 2\nrows[0][1] = {N}\n{new} = rows[1]",
    "{new} = dict(w={N}, b={c})",
    "{new} = {D}",
    "{new} = {D}.copy()",
    '{D}["w"] {op}= {N}',
    '{new} = {D}["w"]',
    "{new} = sum({D}.values())",
    "def grow(items, v):\n    items += [v]\n    v += 1\n    return v\n{new} = grow({L}, {N})",
    "fs = [lambda v: v * j for j in range(3)]\n{new} = fs[0]({N})",
    "random.seed({k})\n{new} = random.random() * {N}",
]

NUMPY = [
    "{new} = np.array({row})",
    "{new} = np.array({matrix})",
    "{new} = np.array([{k}, {k}, {k}])",
    "{new} = np.array([{k}, {k}, {k}], dtype=float)",
    "{new} = np.array({row}, dtype=int)",
    "{new} = np.zeros({shape})",
    "{new} = np.zeros({shape}, dtype=int)",
    "{new} = np.arange(6).reshape(2, 3)",
    "{new} = np.zeros_like({A})",
    "{new} = np.full_like({A}, {c})",
    "{new} = np.array({L})",
    "{new} = np.array({A})",
    "{new} = np.asarray({A})",
    "np.random.seed({k})\n{new} = np.random.randn(2, 3)",
    "{new} = {A}",
    "{new} = {A}[{part}]",
    "{new} = {A}[{part}]",
    "{new} = {A}[::-1]",
    "{new} = {A}[{picks}]",
    "{new} = {A1}[{A1} {cmp} 0.3]",
    "{new} = {A}[:, None]",
    "{new} = {A}.T",
    "{new} = {A}.reshape(-1)",
    "{new} = {A}.reshape(3, -1)",
    "{new} = {A}.ravel()",
    "{new} = np.diag({A})",
    "{new} = np.full_like({A}, {k})",
    "{A}.sort()",
    "np.multiply({A1}, {c}, out={A1})",
    "{new} = {A}.flatten()",
    "{new} = {A}.copy()",
    "{new} = np.squeeze({A})",
    "{new} = np.expand_dims({A}, {axis})",
    "{new} = np.flip({A}, {axis})",
    "{new} = np.split({A}, 3, axis=-1)",
    "{new} = {A}.astype(int)",
    "{new} = {A}.astype(float)",
    "{new} = {A}.ravel().tolist()",
    "{new} = {A} {op} {A}",
    "{new} = {A} {op} {N}",
    "{new} = {A} {op} {L}",
    "{new} = {A} / {k}",
    "{new} = {A} // 2",
    "{new} = {A} ** 2",
    "{new} = {A} @ {A}",
    "{new} = np.outer({A}, {A})",
    "{new} = np.{smooth}({A})",
    "{new} = np.maximum({A}, 0.3)",
    "{new} = {A} {cmp} 0.3",
    "{new} = np.where({A1} {cmp} 0.3, {A1}, {N})",
    "{new} = {A}.sum()",
    "{new} = {A}.mean(axis={axis})",
    "{new} = {A}.sum({axis}, keepdims=True)",
    "{new} = {A}.var({axis})",
    "{new} = {A}.max({axis})",
    "{new} = {A}.repeat(2)",
    "{new} = np.concatenate([{A}, {A}])",
    "{new} = sum({A})",
    "{A} {op}= {A}",
    "{A} {op}= {N}",
    "{A} /= {k}",
    "{A}[{part}] = {N}",
    "{A}[{part}] = {A}[{part}]",
    "{A}[{part}] {op}= {N}",
    "{A}[{i}][{i}] = {N}",
    "{A}[{picks}] += {c}",
    "{A1}[{A1} {cmp} 0.3] = 0",
    "{A}.T[{i}] = {N}",
    "{A}.reshape(-1)[{i}] = {N}",
    "{A1}[0], {A1}[1] = {A1}[1], {A1}[0]",
    "{A}.fill({N})",
    "np.add.at({A}, [0, 0, 1], {N})",
    "for row in {A}:\n    row {op}= {N}",
    "{new} = [{A}, {A}]",
    "{new} = {H} + {H}",
    "{new} = {H}[{i}]",
    "{H}[{i}] {op}= {c}",
    "{H}.append({A})",
    "for p in {H}:\n    p -= {c}",
    "for p in {H}:\n    p = p - {c}",
    "def scale(m, v):\n    m *= v\n    return m\n{new} = scale({A}, {N})",
    "print({A}.shape, {A}.size, len({A}))",
    "print({A})",
]

TORCH = [
    "{new} = torch.tensor({row}, requires_grad=True)",
    "{new} = torch.tensor({matrix}, requires_grad=True)",
    "{new} = torch.tensor({c}, requires_grad=True)",
    "{new} = torch.tensor({row})",
    "{new} = torch.tensor([{k}, {k}, {k}])",
    "{new} = torch.tensor([{k}, {k}, {k}], dtype=torch.float64)",
    "{new} = torch.tensor({row}, dtype=torch.long)",
    "{new} = torch.zeros({shape})",
    "{new} = torch.ones_like({T})",
    "{new} = torch.tensor({L})",
    "{new} = torch.tensor([{T}.sum(), {T}.sum()])",
    "{new} = {T}",
    "{new} = {T}[{part}]",
    "{new} = {T}[{picks}]",
    "{new} = {T}.view(-1)",
    "{new} = {T}.reshape(3, -1)",
    "{new} = {T}.flatten()",
    "{new} = {T}.t()",
    "{new} = {T}.unsqueeze({axis})",
    "{new} = {T}.contiguous()",
    "{new} = {T}.flip({axis})",
    "{new} = torch.nn.Parameter({T})",
    "{new} = {T}.detach().requires_grad_()",
    "{T}.detach_()",
    "{new} = {T}.clone()",
    "{new} = {T}.detach()",
    "{new} = {T}.data",
    "{new} = {T}.detach().clone().requires_grad_()",
    "{new} = {T}.long()",
    "{new} = {T}.double()",
    "{new} = {T}.sum().item()",
    "{new} = {T} {op} {T}",
    "{new} = {T} {op} {P}",
    "{new} = {P} * {c}",
    "{new} = {T} {op} {N}",
    "{new} = {T} / {k}",
    "{new} = {T} ** 2",
    "{new} = {T} @ {T}",
    "{new} = torch.{smooth}({T})",
    "{new} = torch.sigmoid({T})",
    "{new} = torch.relu({T} - 0.3)",
    "{new} = torch.softmax({T}, {axis})",
    "{new} = ({T} / 4).exp()",
    "{new} = {T} {cmp} 0.3",
    "{new} = {T}.sum()",
    "{new} = {T}.mean(dim={axis})",
    "{new} = {T}.var()",
    "{new} = {T}.max({axis}).values",
    "{new} = torch.cat([{T}, {T}])",
    "{new} = torch.stack([{T}, {T}])",
    "{T} {op}= {T}",
    "{T} {op}= {c}",
    "{T}.add_({c})",
    "{T}.mul_({T})",
    "{T}.zero_()",
    "{T}.copy_({T})",
    "{T}.clamp_(min=0.3)",
    "{new} = F.relu({T} - 0.3, inplace=True)",
    "{T}[{part}] = {c}",
    "{T}[{part}] = {T}[{part}]",
    "{T}[{part}] {op}= {c}",
    "{T}.data {op}= {c}",
    "{T}.data[{part}] = {c}",
    "{T1}.data = {T1}.data * {c}",
    "{T}.requires_grad_()",
    "{P}.requires_grad = False",
    "{T}.retain_grad()",
    "with torch.no_grad():\n    {new} = {T} * {c}",
    "with torch.no_grad():\n    {T} {op}= {c}",
    "with torch.no_grad():\n    {P}[{part}] = {c}",
    "with torch.no_grad():\n    {P1} -= 0.125 * {P1}.grad",
    "{P1}.data -= 0.125 * {P1}.grad",
    "{P1} = {P1} - 0.125 * {P1}.grad",
    "{T}.sum().backward()",
    "({T} * {P}).sum().backward()",
    "({P} ** 2).mean().backward()",
    "({T} ** 2).sum().backward(retain_graph=True)",
    "{T}.backward()",
    "{T1}.backward(torch.ones_like({T1}) * {c})",
    "{new} = torch.autograd.grad(({T} * {P1}).sum(), {P1})[0]",
    "{new} = torch.autograd.grad(({P1} ** 3).sum(), {P1}, create_graph=True)[0]",
    "{new} = {P}.grad",
    "{P}.grad = None",
    "{P}.grad.zero_()",
    "{P}.grad *= {c}",
    "{P}.grad[{i}] = 0",
    "print({T}.grad)",
    "print({T1}.requires_grad, {T1}.is_leaf)",
    "{new} = [{T}, {T}]",
    "{new} = {H}[{i}]",
    "with torch.no_grad():\n    for p in {H}:\n        p -= {c}",
    "{new} = torch.optim.SGD([{P}], lr=0.125)",
    "{new} = torch.optim.SGD([{P}], lr=0.125, momentum=0.5, weight_decay=0.25)",
    "{new} = torch.optim.Adam([{P}], lr=0.125, eps=0.001)",
    "{new} = torch.optim.RMSprop([{P}], lr=0.125, eps=0.001)",
    "{O}.step()",
    "{O}.step()",
    "{O}.zero_grad()",
    "{O}.zero_grad(set_to_none=False)",
    '{O}.param_groups[0]["lr"] = 0.25',
    "opt = torch.optim.SGD([{P1}], lr=0.0625, momentum=0.5)\nfor step in range(3):\n"
    "    opt.zero_grad()\n    torch.sin({P1} * {T}).sum().backward()\n    opt.step()",
]

BOTH = [
    "{new} = torch.tensor({A})",
    "{new} = torch.from_numpy({A})",
    "{new} = torch.as_tensor({A})",
    "{new} = torch.tensor({A}, requires_grad=True)",
    "{new} = {T}.numpy()",
    "{new} = {T}.detach().numpy()",
    "{new} = np.array({T}.tolist())",
    "{new} = np.sin({T})",
    "{new} = {T} * torch.tensor(({A1} - {A1}.mean()) / ({A1}.std() + 1))",
]

BOX = """class Box:
    made = 0
    def __init__(self, item):
        self.item = item
        Box.made += 1
    def scale(self, by):
        self.item *= by
        return self
    @property
    def twice(self):
        return self.item * 2
    def __call__(self, v):
        return self.item * v
class Shifted(Box):
    def __call__(self, v):
        return super().__call__(v) + 1"""

SCALAR = """class Scalar:
    def __init__(self, v, slope=0.0):
        self.v, self.slope = v, slope
    def __add__(self, other):
        other = other if isinstance(other, Scalar) else Scalar(other)
        return Scalar(self.v + other.v, self.slope + other.slope)
    def __mul__(self, other):
        other = other if isinstance(other, Scalar) else Scalar(other)
        return Scalar(self.v * other.v, self.slope * other.v + self.v * other.slope)
    __radd__ = __add__
    __rmul__ = __mul__
    def __lt__(self, other):
        return self.v < other.v"""

NET = """class Net(torch.nn.Module):
    def __init__(self, start):
        super().__init__()
        self.layer = torch.nn.Linear(3, 3)
        self.gain = torch.nn.Parameter(torch.tensor(start))
        torch.nn.init.constant_(self.layer.weight, start / 4)
        self.layer.bias.data.fill_(0.25)
    def forward(self, v):
        return self.gain * torch.tanh(self.layer(v))"""

OBJECTS = [
    "{new} = Box({N})",
    "{new} = Shifted({N})",
    "{new} = Box({A})",
    "{new} = Shifted({T})",
    "{new} = {B}",
    "{new} = {B}.item",
    "{new} = {B}.twice",
    "{new} = {B}({N})",
    "{new} = {B}.scale({c})",
    "{B}.item += {c}",
    "{B}.item = {B}.item",
    "print(Box.made, isinstance({B}, Shifted))",
    "{new} = Scalar({N}, 1.0)",
    "{new} = {S} * {S} + {c}",
    "{new} = {N} * {S}",
    "{new} = sum([{S}, {S}])",
    "{new} = max({S}, {S})",
    "{S} += {S}",
    "{new} = {S}.slope",
    "try:\n    {new} = {L}[4]\nexcept IndexError:\n    print(0)",
    "{new} = len(set([{I}, {I}, 2]))",
]

MODULES = [
    "{new} = Net({c})",
    "{new} = {M}({T})",
    "({M}({T}) ** 2).sum().backward()",
    "{new} = {M}.gain",
    "{new} = {M}.layer.weight",
    "{new} = torch.optim.SGD({M}.parameters(), lr=0.125)",
    "{M}.zero_grad()",
    "with torch.no_grad():\n    for p in {M}.parameters():\n        p *= {c}",
]

# For each kind of program: what it starts with, and what it goes on with. `x` and `a` are inputs.
_PLAIN = ["import math", "import random", "x = {c}", "xs = [{c}, {c}]"]
_NUMPY = ["import numpy as np", "a = np.array({matrix})"]
_TORCH = [
    "import torch",
    "import torch.nn.functional as F",
    "w = torch.tensor({row}, requires_grad=True)",
    "h = w * torch.tensor({matrix})",
]
KINDS = {
    "python": (_PLAIN, PYTHON),
    "numpy": (_PLAIN + _NUMPY, 4 * NUMPY + PYTHON),
    "objects": ([*_PLAIN, *_NUMPY, BOX, SCALAR], 8 * OBJECTS + NUMPY + PYTHON),
    "torch": (_PLAIN + _TORCH, 8 * TORCH + PYTHON),
    "both": (_PLAIN + _NUMPY + _TORCH, 8 * BOTH + NUMPY + TORCH),
    "modules": ([*_PLAIN, *_TORCH, BOX, NET, "net = Net({c})"], 8 * MODULES + OBJECTS + TORCH),
}
WITHOUT_TORCH = ("python", "numpy", "objects")
