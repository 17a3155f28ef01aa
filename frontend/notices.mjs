// The licences of the packages in a bundle, which ask to be passed on with it.
import { readdir, readFile } from "node:fs/promises";
import path from "node:path";

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;

/** `metafile` is esbuild's, and its paths start from `root`. */
export async function notices(metafile, root) {
  const bundled = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(bundled.flatMap((file) => file.match(PACKAGE_FOLDER)?.[0] ?? []));
  const sections = [...folders].sort().map((folder) => section(path.resolve(root, folder)));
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
