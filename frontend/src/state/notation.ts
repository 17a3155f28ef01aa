import { kept } from "./kept";

export const NOTATIONS = [
  { id: "partial", sample: "∂L/∂x", words: "Write gradients as partial derivatives" },
  { id: "bar", sample: "x̄", words: "Write gradients with a bar, as adjoints" },
  { id: "code", sample: "dx", words: "Write gradients as code names them" },
] as const;

const ids = NOTATIONS.map(({ id }) => id);

/** How a gradient is written, on the cards and in worked solutions. */
export const notation = kept("notation", ids[0] ?? "partial", ids);
