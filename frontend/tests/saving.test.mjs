import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Browser, plain } from "./browser.mjs";

const HOMEWORK = "x = 5\nmine = x * x";
const sample = (version) =>
  JSON.parse(readFileSync(`${import.meta.dirname}/../../tests/browser/saved_v${version}.json`));

async function withHomework(browser = new Browser()) {
  const tab = await browser.openTab();
  tab.replace(HOMEWORK);
  await tab.wait();
  return tab;
}

test("a program that was only looked at is not listed", async () => {
  const tab = await new Browser().openTab();
  tab.page.open({ program: "a = 1" }, "a lesson");
  tab.page.tab.value = "check";
  await tab.wait();
  assert.deepEqual(tab.listed, []);
});

test("edits go to one entry, across reloads and later visits", async () => {
  const first = await withHomework();
  (await first.reload()).edit(`${HOMEWORK} + 1`);
  await first.close();
  const later = await first.browser.openTab();
  later.edit(`${later.text} + 2`);
  await later.wait();
  assert.deepEqual(later.listed, [`${HOMEWORK} + 1 + 2`]);
});

test("replacing all the text starts another program", async () => {
  const tab = await withHomework();
  tab.replace("b = 2");
  await tab.wait();
  assert.deepEqual(tab.listed, ["b = 2", HOMEWORK]);
});

test("two tabs that edit one program each keep their version", async () => {
  const first = await withHomework();
  const second = await first.browser.openTab();
  second.edit(`${HOMEWORK} + 2`);
  await second.wait();
  assert.deepEqual(first.listed, [`${HOMEWORK} + 2`, HOMEWORK]);
  assert.equal((await first.reload()).text, HOMEWORK);
  first.edit(`${HOMEWORK} + 1`);
  await first.wait();
  assert.deepEqual(second.listed, [`${HOMEWORK} + 1`, `${HOMEWORK} + 2`]);
});

test("Back and Forward lose nothing, even straight after a key", async () => {
  const tab = await withHomework();
  await tab.paste({ program: "a = 1" });
  tab.edit("a = 2");
  await tab.go(-1);
  assert.equal(tab.text, HOMEWORK);
  await tab.go(1);
  assert.equal(tab.text, "a = 2");
  assert.deepEqual(tab.listed, ["a = 2", HOMEWORK]);
});

test("a deleted program stays deleted until it is edited or brought back", async () => {
  const tab = await withHomework();
  tab.page.deleteProgram(tab.page.programs.value[0]);
  tab.page.notice.value.undo();
  assert.deepEqual(tab.listed, [HOMEWORK]);
  tab.page.deleteProgram(tab.page.programs.value[0]);
  assert.deepEqual((await tab.reload()).listed, []);
  tab.edit(`${tab.text} + 1`);
  await tab.wait();
  assert.deepEqual(tab.listed, [`${HOMEWORK} + 1`]);
});

test("full storage is reported, and the work is saved once there is room", async () => {
  const tab = await withHomework();
  tab.browser.full = true;
  tab.replace("b = 2");
  await tab.wait();
  assert.match(tab.page.notice.value.text, /cannot be saved/);
  tab.browser.full = false;
  tab.page.deleteProgram(tab.page.programs.value[1]);
  assert.deepEqual((await tab.browser.openTab()).listed, ["b = 2"]);
});

test("version 1 storage is moved whole and in order, and only once", async () => {
  const { storage, earlier } = sample(1);
  const browser = new Browser({ ...storage, ...earlier });
  const tab = await browser.openTab();
  const sessions = Object.values({ ...storage, ...earlier }).flatMap((text) => JSON.parse(text));
  assert.deepEqual(
    tab.listed,
    sessions.map(({ program }) => program),
  );
  assert.deepEqual(plain(tab.page.programs.value[1].session), sessions[1]);
  tab.page.deleteProgram(tab.page.programs.value[1]);
  assert.equal((await browser.openTab()).listed.length, sessions.length - 1);
});

test("version 1 storage opens, and is left in place, when there is no room to move it", async () => {
  const { storage } = sample(1);
  const browser = Object.assign(new Browser(storage), { full: true });
  assert.equal((await browser.openTab()).text, "θ = 3\ny = θ * θ + θ");
  assert.deepEqual({ ...browser.localStorage }, storage);
});

test("version 2 storage opens", async () => {
  const tab = await new Browser(sample(2).storage).openTab();
  assert.deepEqual(tab.listed, ["θ = 3\ny = θ * θ + θ", "a = 1\nb = a * 2"]);
  assert.equal(tab.page.kept("matrix", "jacobian").value, "hessian");
});

test("a kept setting is in the link, is checked, and does not carry into another program", async () => {
  const tab = await withHomework();
  const declare = ({ page }) => page.kept("style", "boxes", ["boxes", "circuit"]);
  declare(tab).value = "circuit";
  assert.equal(
    declare(await new Browser().openTab(await tab.page.updateAddress())).value,
    "circuit",
  );
  await tab.paste({ program: "a = 1", settings: { style: 7 } });
  assert.equal(declare(tab).value, "boxes");
  await tab.go(-1);
  assert.equal(declare(tab).value, "circuit");
});

test("long random walks over two tabs lose no program's last version", async () => {
  for (let seed = 1; seed <= 25; seed++) {
    let state = seed;
    const pick = (items) => {
      state = (state * 48271) % 2147483647;
      return items[state % items.length];
    };
    const browser = new Browser();
    const tabs = [await browser.openTab(), await browser.openTab()];
    const lastVersions = new Set();
    for (let move = 0; move < 60; move++) {
      const tab = pick(tabs);
      const fresh = `v${move} = 1`;
      const edit = () => {
        lastVersions.delete(tab.text);
        tab.edit(`${tab.text}\n${fresh}`);
        lastVersions.add(tab.text);
      };
      await pick([
        edit,
        edit,
        () => lastVersions.add(fresh) && tab.replace(fresh),
        () => tab.page.open({ program: "lesson = 1" }, "a lesson"),
        () => tab.page.programs.value[0] && tab.page.openSaved(pick(tab.page.programs.value)),
        () => tab.page.notice.value?.undo(),
        () => tab.paste({ program: "linked = 1" }),
        () => tab.go(-1),
        () => tab.go(1),
        () => tab.wait(),
        async () => assert.equal(tab.text, (await tab.reload()).text),
      ])();
    }
    for (const tab of tabs) await tab.close();
    const { listed } = await browser.openTab();
    assert.deepEqual(
      [...lastVersions].filter((text) => !listed.includes(text)),
      [],
      `seed ${seed}`,
    );
  }
});
