// The licences of the packages in a bundle, which ask to be passed on with it.
import { readdir, readFile } from "node:fs/promises";
import path from "node:path";

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;
const KATEX_FONT = /katex\/dist\/fonts\/.*\.woff2$/;
const HOLDS_OPEN_FONT_LICENCE = "node_modules/@fontsource-variable/inter/LICENSE";
const LICENCE_NAME_ID = 13; // in a TrueType font's table of names
const WINDOWS = 3; // the platform whose names are in UTF-16

/** `metafile` is esbuild's, and its paths start from `root`. */
export async function notices(metafile, root) {
  const bundled = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(bundled.flatMap((file) => file.match(PACKAGE_FOLDER)?.[0] ?? []));
  const sections = [...folders].sort().map((folder) => section(path.resolve(root, folder)));
  const fonts = Object.keys(metafile.inputs).filter((file) => KATEX_FONT.test(file));
  if (fonts.length > 0) sections.push(katexFonts(fonts.sort(), root));
  const title = "Tapewalk's page includes these packages, each under its own licence.";
  return `${[title, ...(await Promise.all(sections))].join(`\n\n${"-".repeat(80)}\n`)}\n`;
}

async function section(folder) {
  const read = async (name) => (await readFile(path.join(folder, name), "utf8")).trim();
  const { name, version } = JSON.parse(await read("package.json"));
  const files = (await readdir(folder)).filter((file) => LICENCE_FILE.test(file));
  if (files.length === 0) throw new Error(`${name} has no licence file to pass on.`);
  return [`${name} ${version}`, ...(await Promise.all(files.map(read)))].join("\n\n");
}

/** KaTeX's licence file does not cover its fonts. Each font names its own licence. */
async function katexFonts(files, root) {
  const read = (file) => readFile(path.resolve(root, file));
  const fonts = await Promise.all(files.map((file) => read(file.replace(/woff2$/, "ttf"))));
  const [licence] = `${await read(HOLDS_OPEN_FONT_LICENCE)}`.match(/SIL OPEN FONT LICENSE.*/s);
  return ["KaTeX's fonts", ...new Set(fonts.map(noticeIn)), licence.trim()].join("\n\n");
}

function noticeIn(font) {
  const table = font.readUInt32BE(font.indexOf("name") + 8);
  const [count, texts] = [2, 4].map((at) => font.readUInt16BE(table + at));
  for (let record = table + 6; record < table + 6 + 12 * count; record += 12) {
    const [platform, id, length, start] = [0, 6, 8, 10].map((at) => font.readUInt16BE(record + at));
    if (platform === WINDOWS && id === LICENCE_NAME_ID) {
      return new TextDecoder("utf-16be").decode(
        font.subarray(table + texts + start).subarray(0, length),
      );
    }
  }
  throw new Error("One of KaTeX's fonts has no licence to pass on.");
}
