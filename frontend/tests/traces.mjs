/** The outline of a trace of a chain: an input x, then `length` operations, and the way back. */
export function chain(length, more = {}) {
  const ids = Array.from({ length: length + 1 }, (_, id) => id);
  const nodes = ids.map((id) => ({
    id,
    name: id ? `v${id}` : "x",
    op: id ? "sin" : "input",
    inputs: id ? [id - 1] : [],
    shape: [],
    span: id ? null : { start: 0, end: 1 },
  }));
  const steps = [
    ...ids.map((node) => ({ kind: "forward", node })),
    { kind: "seed", node: length },
    ...ids
      .slice(1)
      .reverse()
      .map((node) => ({ kind: "backward", node, operand: 0, target: node - 1 })),
  ];
  return { nodes, steps, svg: "<svg/>", inputs: [{ name: "x", node: 0, span: null }], ...more };
}

export const failure = (code) => ({ error: { code, message: code } });
