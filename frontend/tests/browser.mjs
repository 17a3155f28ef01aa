// Just enough of a browser to run the page's state in Node: storage that tabs share, a history for
// each tab, a clock that moves when told, and a server that answers when told.
import vm from "node:vm";
import { build } from "esbuild";

const MODULES = [
  "api/retries",
  "practice/questions",
  "practice/round",
  "session/link",
  "session/programs",
  "session/session",
  "session/work",
  "state/edits",
  "state/kept",
  "state/notice",
  "state/runner",
  "state/store",
];

const { outputFiles } = await build({
  stdin: {
    contents: MODULES.map((name) => `export * from "./${name}";`).join("\n"),
    resolveDir: `${import.meta.dirname}/../src`,
  },
  bundle: true,
  globalName: "page",
  write: false,
});
const script = new vm.Script(outputFiles[0].text);

const WEB = {
  ...{ AbortController, Blob, CompressionStream, DecompressionStream, Response, TransformStream },
  ...{ URLSearchParams, Uint8Array, atob, btoa, crypto },
};

const aMoment = () => new Promise(setImmediate);

/** A value from inside a tab, as one that `deepEqual` can compare. */
export const plain = (value) => JSON.parse(JSON.stringify(value));

function storage(browser, items = {}) {
  const methods = {
    getItem: (key) => items[key] ?? null,
    setItem(key, text) {
      if (browser.full) throw new DOMException("", "QuotaExceededError");
      items[key] = text;
    },
    removeItem: (key) => delete items[key],
  };
  return Object.setPrototypeOf(items, methods);
}

export class Browser {
  full = false;
  now = 1e12;
  tabs = [];

  constructor(stored = {}) {
    this.localStorage = storage(this, { ...stored });
  }

  async openTab(hash = "") {
    const tab = new Tab(this, hash);
    this.tabs.push(tab);
    return tab.load();
  }
}

class Tab {
  /** The requests that have not been answered, oldest first. */
  requests = [];
  at = 0;

  constructor(browser, hash) {
    this.browser = browser;
    this.sessionStorage = storage(browser);
    this.entries = [{ hash, state: null }];
  }

  async load() {
    const [tab, { browser }] = [this, this];
    [this.listeners, this.timers] = [[], new Map()];
    const entry = (state, hash = tab.entries[tab.at].hash) => ({ state: plain(state), hash });
    const window = {
      ...WEB,
      document: { documentElement: { dataset: {} } },
      localStorage: browser.localStorage,
      sessionStorage: this.sessionStorage,
      location: {
        search: "",
        get hash() {
          return tab.entries[tab.at].hash;
        },
      },
      history: {
        get state() {
          return tab.entries[tab.at].state;
        },
        replaceState: (state, _, hash) => tab.entries.splice(tab.at, 1, entry(state, hash)),
        pushState: (state) => tab.push(entry(state)),
      },
      Date: { now: () => ++browser.now },
      performance: { now: () => browser.now, getEntriesByType: () => [] },
      addEventListener: (type, listener) => this.listeners.push({ type, listener }),
      setTimeout(action, delay = 0) {
        const timer = { action, due: browser.now + delay };
        tab.timers.set(timer, timer);
        return timer;
      },
      clearTimeout: (timer) => this.timers.delete(timer),
      // It ignores the abort, as a network may.
      fetch: (_, { body }) =>
        new Promise((resolve, reject) => {
          this.requests.push({ body: body && JSON.parse(body), resolve, reject });
        }),
    };
    script.runInNewContext(Object.assign(window, { window }));
    this.page = window.page;
    await this.page.resumeWork();
    return this;
  }

  push(entry) {
    this.entries.splice(++this.at, Infinity, entry);
  }

  emit(type) {
    return Promise.all(this.listeners.map((one) => one.type === type && one.listener({})));
  }

  /** Lets time pass, and tells the other tabs of what this one has stored. */
  async wait(milliseconds = 1000) {
    const end = this.browser.now + milliseconds;
    for (;;) {
      await aMoment();
      const [next] = [...this.timers.keys()].sort((a, b) => a.due - b.due);
      if (!next || next.due > end) break;
      this.browser.now = Math.max(this.browser.now, next.due);
      this.timers.delete(next);
      next.action();
    }
    this.browser.now = Math.max(this.browser.now, end);
    await this.tellOthers();
  }

  async tellOthers() {
    for (const other of this.browser.tabs) if (other !== this) await other.emit("storage");
  }

  async reload() {
    await this.emit("pagehide");
    return this.load();
  }

  async close() {
    await this.emit("pagehide");
    this.browser.tabs = this.browser.tabs.filter((tab) => tab !== this);
    await this.tellOthers();
  }

  /** Back is −1 and Forward 1. */
  async go(by) {
    if (!this.entries[this.at + by]) return;
    this.at += by;
    await this.emit("popstate");
  }

  async paste(session) {
    this.push({ hash: await this.page.toFragment(session), state: null });
    await this.emit("popstate");
  }

  get text() {
    return this.page.program.value;
  }

  edit(text) {
    this.page.program.value = text;
  }

  /** Selects everything and types. */
  replace(text) {
    this.page.startNewProgram();
    this.edit(text);
  }

  /** “Your programs”, as the menu lists them. */
  get listed() {
    this.page.listPrograms();
    return plain(this.page.programs.value.map(({ session }) => session.program));
  }

  /** Answers a request. Null is a network that is down. */
  async answer(reply, request = this.requests[0]) {
    this.requests.splice(this.requests.indexOf(request), 1);
    if (reply) request.resolve({ ok: !reply.error, json: async () => reply });
    else request.reject(new TypeError("Failed to fetch"));
    await this.wait(0);
  }

  /** Lets the page ask, and answers each request with `reply(body)`. */
  async serve(reply) {
    await this.wait(500);
    while (this.requests.length > 0) await this.answer(reply(this.requests[0].body));
  }
}
