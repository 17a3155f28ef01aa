import assert from "node:assert/strict";
import { test } from "node:test";
import { Browser, plain } from "./browser.mjs";
import { chain, failure } from "./traces.mjs";

async function running(session, reply = () => chain(2)) {
  const tab = await new Browser().openTab();
  await tab.paste(session);
  tab.page.startRunner();
  await tab.serve(reply);
  return tab;
}

test("a burst of typing is one request", async () => {
  const tab = await running({ program: "x = 1" });
  for (const text of ["x = 1; s", "x = 1; si", "x = 1; sin"]) {
    tab.edit(text);
    await tab.wait(50);
  }
  await tab.wait(200);
  assert.deepEqual(
    tab.requests.map(({ body }) => body.program),
    ["x = 1; sin"],
  );
});

test("a slow reply never replaces a newer one", async () => {
  const tab = await running({ program: "x = 1" });
  for (const text of ["old", "new"]) {
    tab.edit(text);
    await tab.wait();
  }
  await tab.answer(chain(4), tab.requests[1]);
  await tab.answer(chain(3));
  assert.equal(tab.page.tracedText.value, "new");
  assert.equal(tab.page.trace.value.nodes.length, 5);
  assert.ok(tab.page.settled.value);
});

test("with the network down it keeps trying, and then opens at the link's step", async () => {
  const tab = await running({ program: "x = 1", step: 4 }, () => null);
  assert.equal(tab.page.error.value.code, "offline");
  await tab.wait(3000);
  await tab.answer(null);
  await tab.wait(3000);
  await tab.answer(chain(2));
  assert.deepEqual([tab.page.error.value, tab.page.step.value], [null, 4]);
});

// A chain of 2 turns back after step 2 and ends at step 5. A chain of 4 does so at 4 and 9.
for (const [place, from, to] of [
  ["the last step", 5, 9],
  ["the seed", 3, 5],
  ["the end of the forward pass", 2, 4],
  ["a forward step", 1, 1],
]) {
  test(`a number that takes another branch keeps ${place}`, async () => {
    const tab = await running({ program: "x = 1", step: from });
    tab.edit("x = 2");
    await tab.serve(() => chain(4));
    assert.equal(tab.page.step.value, to);
  });
}

test("a direction is dropped when it is the cause of an error, and only then", async () => {
  const options = { mode: "forward", tangents: { x: 1 } };
  const tab = await running({ program: "x = 1", options });
  tab.edit("x = [1,");
  await tab.serve(() => failure("syntax"));
  assert.deepEqual(plain(tab.page.options.value), options);
  tab.edit("x = [1, 2]");
  await tab.serve(({ tangents }) => (tangents ? failure("shape") : chain(2)));
  assert.deepEqual(plain(tab.page.options.value), { mode: "forward" });
  assert.equal(tab.page.error.value, null);
});

test("a value given to an input goes when the input's line changes", async () => {
  const tab = await running({ program: "x = randn()\ny = x", options: { inputs: { x: 3 } } });
  tab.edit("# mine\nx = randn()\ny = 2 * x");
  await tab.serve(() => chain(2, { nodes: [{ inputs: [], span: { start: 7, end: 8 } }] }));
  assert.deepEqual(plain(tab.page.options.value), { inputs: { x: 3 } });
  tab.edit("# mine\nx = randn() + 1\ny = 2 * x");
  assert.deepEqual(plain(tab.page.options.value), {});
});

test("with a fault on, a link names every step but the one that it opens at by itself", async () => {
  const faulty = () => chain(2, { first_wrong_step: 4 });
  const tab = await running({ program: "x = 1", options: { fault: "overwrite" } }, faulty);
  assert.deepEqual([tab.page.step.value, tab.page.snapshot().step], [4, undefined]);
  tab.page.goTo(2);
  assert.equal(tab.page.snapshot().step, 2);
});
