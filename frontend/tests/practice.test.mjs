import assert from "node:assert/strict";
import { test } from "node:test";
import { Browser, plain } from "./browser.mjs";
import { chain } from "./traces.mjs";

async function run(tab) {
  tab.page.startRunner();
  await tab.serve(() => chain(3));
  return tab;
}

async function practising() {
  const tab = await new Browser().openTab();
  await tab.paste({ program: "x = 1", practice: true });
  return run(tab);
}

const asked = ({ page }) => page.nextQuestion.value?.node.name;

function answer(tab, right = true) {
  const { index, node } = tab.page.nextQuestion.value;
  tab.page.recordEnd(node.name, right, "1");
  tab.page.goTo(index);
}

test("the questions follow the backward pass, and the score survives a reload", async () => {
  const tab = await practising();
  assert.equal(asked(tab), "v2");
  answer(tab);
  answer(tab);
  await run(await tab.reload());
  assert.equal(asked(tab), "x");
  answer(tab);
  assert.deepEqual(plain(tab.page.score.value), { ended: 3, unaided: 3 });
});

test("neither a reload nor a second go makes a helped answer a first try", async () => {
  const tab = await practising();
  tab.page.recordHelp("v2");
  answer(await run(await tab.reload()));
  answer(tab, false);
  tab.page.goTo(tab.page.step.value - 1);
  answer(tab);
  assert.deepEqual(plain(tab.page.score.value), { ended: 2, unaided: 0 });
});

for (const reload of [false, true]) {
  test(`a changed number starts a new round${reload ? ", also before a reload" : ""}`, async () => {
    const tab = await practising();
    while (asked(tab)) answer(tab);
    tab.edit("x = 2");
    await (reload ? run(await tab.reload()) : tab.serve(() => chain(3)));
    assert.deepEqual([asked(tab), tab.page.score.value.ended], ["v2", 0]);
  });
}

test("Back returns to a round with its score", async () => {
  const tab = await practising();
  answer(tab);
  tab.page.open({ program: "x = 7", practice: true }, "another problem");
  await tab.serve(() => chain(3));
  assert.equal(tab.page.score.value.ended, 0);
  await tab.go(-1);
  await tab.serve(() => chain(3));
  assert.deepEqual([asked(tab), tab.page.score.value.unaided], ["v1", 1]);
});
