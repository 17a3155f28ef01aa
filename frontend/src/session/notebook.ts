/** A Jupyter notebook as the text of one program, as the command line reads it. */

interface Cell {
  cell_type: string;
  source: string | string[];
}

/** A browser may have saved it as `name.ipynb.txt`. */
export const isNotebook = (fileName: string): boolean => /\.ipynb/i.test(fileName);

/** Jupyter takes the indent of a cell's first line off all its lines. */
function unindented(cell: string): string {
  const code = cell.trimStart();
  const indent = cell
    .slice(0, -code.length)
    .split(/[\r\n]/)
    .at(-1);
  return code.replaceAll(`\n${indent}`, "\n");
}

/** The code cells in their order, or null. `# %%` marks the end of one that starts with `%%`. */
export function codeCells(notebook: string): string | null {
  try {
    const code = (JSON.parse(notebook).cells as Cell[])
      .filter((cell) => cell.cell_type === "code")
      .map((cell) => [cell.source].flat().join(""))
      .filter((cell) => cell.trim())
      .map((cell) => unindented(cell.trimEnd()))
      .map((cell) => (cell.startsWith("%%") ? `${cell}\n# %%` : cell));
    return `${code.join("\n\n")}\n`;
  } catch {
    return null;
  }
}
