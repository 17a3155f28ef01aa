/** Draws the cells of an array's picture, by the same rules as the server's drawing/pictures.py. */

export const LEVELS = 8;

/** `cells` is rows with spaces between: `a` to `h` by size, capitals if negative, `.` for 0. */
export function marks(cells: string, hasSquares: boolean): string {
  const places = new Map<string, string[]>();
  cells.split(" ").forEach((row, i) => {
    [...row].forEach((letter, j) => {
      if (letter === ".") return;
      if (!places.has(letter)) places.set(letter, []);
      places.get(letter)?.push(`M${j} ${i}`);
    });
  });
  return [...places.keys()]
    .sort()
    .map((letter) => {
      const [look, stroke] = strokeOf(letter, hasSquares);
      return `<path ${look} d="${places.get(letter)?.join(stroke)}${stroke}"/>`;
    })
    .join("");
}

function strokeOf(letter: string, isSquare: boolean): [look: string, stroke: string] {
  const across = "m0 .5h1";
  if (letter === "!") return ['class="broken"', isSquare ? "m.2 .2l.6 .6m0 -.6l-.6 .6" : across];
  const small = letter.toLowerCase();
  const look = `class="${letter === small ? "positive" : "negative"}"`;
  const size = (small.charCodeAt(0) - "a".charCodeAt(0) + 1) / LEVELS;
  if (!isSquare) return [`${look} stroke-opacity="${(0.12 + 0.88 * size).toFixed(2)}"`, across];
  const side = 0.72 * Math.sqrt(size);
  const [edge, length] = [((1 - side) / 2).toFixed(2), side.toFixed(2)];
  return [look, `m${edge} ${edge}h${length}v${length}h-${length}z`];
}
