// Bundles the page: `node build.mjs [folder]`. Every file under assets/ has a hash in its name.
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { build } from "esbuild";
import { notices } from "./notices.mjs";
import { walkTemplate } from "./walk.mjs";

const here = import.meta.dirname;
const folder = path.resolve(process.argv[2] ?? `${here}/../backend/tapewalk/server/static`);
const assets = path.join(folder, "assets");

// KaTeX lists each font in three formats, and every browser we run on reads the first.
const woff2Only = {
  name: "woff2-only",
  setup(bundler) {
    bundler.onLoad({ filter: /katex(\.min)?\.css$/ }, async (file) => ({
      contents: (await readFile(file.path, "utf8")).replace(
        /,\s*url\([^)]+\.(woff|ttf)\) format\("\w+"\)/g,
        "",
      ),
      loader: "css",
    }));
  },
};

const { outputFiles, metafile } = await build({
  absWorkingDir: here,
  entryPoints: ["src/main.tsx", "src/icon.svg"],
  outdir: assets,
  entryNames: "[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  target: ["chrome120", "firefox128", "safari17.4"], // as docs/page.md promises
  minify: true,
  loader: { ".woff2": "file", ".svg": "copy" },
  plugins: [woff2Only],
  metafile: true,
  write: false,
});

const url = (file) => `assets/${path.basename(file)}`;
const builtFrom = (source) =>
  Object.entries(metafile.outputs).find(([, output]) => source in output.inputs);
const [script, { cssBundle, imports }] = builtFrom("src/main.tsx");
const head = [
  `<link rel="icon" href="${url(builtFrom("src/icon.svg")[0])}">`,
  `<link rel="stylesheet" href="${url(cssBundle)}">`,
  `<script type="module" src="${url(script)}"></script>`,
  ...imports
    .filter(({ kind }) => kind === "import-statement")
    .map((chunk) => `<link rel="modulepreload" href="${url(chunk.path)}">`),
];
const html = await readFile(`${here}/index.html`, "utf8");

// New files first and old ones last, so that a running server always has a whole page to serve.
await mkdir(assets, { recursive: true });
await Promise.all(outputFiles.map((file) => writeFile(file.path, file.contents)));
await writeFile(`${folder}/index.html`, html.replace("<!-- assets -->", head.join("\n    ")));
await writeFile(`${folder}/third-party-notices.txt`, await notices(metafile, here));
await writeFile(`${folder}/walk.txt`, await walkTemplate(here, html));
const current = new Set(outputFiles.map((file) => path.basename(file.path)));
for (const name of await readdir(assets)) {
  if (!current.has(name)) await rm(path.join(assets, name), { force: true });
}
