// A sum on a card holds as it is printed.
import assert from "node:assert/strict";
import { test } from "node:test";
import { build } from "esbuild";

const { outputFiles } = await build({
  entryPoints: [new URL("../src/card/sums.ts", import.meta.url).pathname],
  bundle: true,
  format: "esm",
  write: false,
});
const { printedSum } = await import(
  `data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`
);

const read = (text) => Number(text.replaceAll("−", "-"));
const total = (rows) => rows.reduce((sum, row) => sum + row.reduce((a, b) => a * b), 0);

function printed(rows, isTyped = false) {
  const terms = rows.map((row) => ({ factors: row.map((number) => ({ number, isTyped })) }));
  return printedSum(terms, total(rows));
}

function text(rows, isTyped) {
  const { terms, sign, answer } = printed(rows, isTyped);
  return `${terms.map((factors) => factors.join(" · ")).join(" + ")} ${sign} ${answer}`;
}

test("random sums of products, many of which nearly cancel, hold as printed", () => {
  let state = 1;
  const random = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  for (let trial = 0; trial < 2000; trial++) {
    const rows = Array.from({ length: 1 + (trial % 5) }, () => [random() - 0.5, 100 * random()]);
    rows.push([-total(rows) * (1 + random() * 10 ** -(trial % 8))]);
    const { terms, sign, answer } = printed(rows);
    const error = Math.abs(total(terms.map((row) => row.map(read))) - read(answer));
    assert.ok(error <= (sign === "=" ? 1e-9 : 1e-3) * Math.abs(read(answer)), text(rows));
  }
});

test("typed and whole numbers keep their digits, and only what is rounded follows ≈", () => {
  assert.equal(text([[1.00001], [-1]], true), "1.00001 + −1 = 1e−5");
  assert.equal(text([[101, 101]]), "101 · 101 = 10201");
  assert.equal(text([[0.1], [0.2]]), "0.1 + 0.2 = 0.3");
  assert.equal(text([[Math.PI, Math.E]]), "3.142 · 2.718 ≈ 8.54");
  assert.equal(text([[0.1 + 0.2], [-0.3]]), "0.3 + −0.3 ≈ 0");
});
