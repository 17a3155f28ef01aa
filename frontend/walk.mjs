// The page as one file that needs nothing else. A walk's data takes the place of `<!-- walk -->`.
import { readFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { notices } from "./notices.mjs";

// What formulas and Latin text need. Other letters take the reader's own fonts.
const FONTS =
  /KaTeX_(Main-Regular|Math-Italic|SansSerif-Regular|Caligraphic-Regular|Size\d)|-latin-wght/;
const RULES =
  "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; " +
  "font-src data:; img-src data: blob:";

const leaveOut = {
  name: "leave-out",
  setup(bundler) {
    // The tabs after Tape ask the server.
    bundler.onResolve({ filter: /./ }, ({ kind, importer, path }) =>
      kind === "dynamic-import" && /registry/.test(importer) ? { path, external: true } : null,
    );
    bundler.onLoad({ filter: /node_modules.*\.css$/ }, async (file) => ({
      contents: (await readFile(file.path, "utf8"))
        .replace(/@font-face\s*{[^}]*}/g, (face) => (FONTS.test(face) ? face : ""))
        .replace(/,\s*url\([^)]+\.(woff|ttf)\) format\("\w+"\)/g, ""),
      loader: "css",
    }));
  },
};

/** Runs in the file, before anything else. */
async function unpack() {
  const packed = atob(document.getElementById("page").textContent);
  const bytes = Uint8Array.from(packed, (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const [style, script] = await new Response(stream).json();
  const add = (tag, fields) =>
    document.head.append(Object.assign(document.createElement(tag), fields));
  add("style", { textContent: style });
  add("script", { type: "module", textContent: script });
}

export async function walkTemplate(here, html) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: here,
    entryPoints: ["src/main.tsx"],
    outdir: "walk",
    bundle: true,
    format: "esm",
    target: "es2022",
    minify: true,
    loader: { ".woff2": "dataurl" },
    plugins: [leaveOut],
    metafile: true,
    write: false,
  });
  const text = (ending) => outputFiles.find(({ path }) => path.endsWith(ending)).text;
  const page = gzipSync(JSON.stringify([text(".css"), text(".js")])).toString("base64");
  const licences = (await notices(metafile, here)).replace(/-{2,}/g, "");
  const end = [
    '<script id="walk" type="application/gzip"><!-- walk --></script>',
    `<script id="page" type="application/gzip">${page}</script>`,
    `<script>(${unpack})()</script>`,
    `<!--\n${licences}-->`,
    "</body>",
  ];
  return html
    .replace("<html", '<html data-home="file"')
    .replace("<!-- assets -->", `<meta http-equiv="Content-Security-Policy" content="${RULES}">`)
    .replace("</body>", () => end.join("\n"));
}
