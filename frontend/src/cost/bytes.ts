/** Exact while that is short, so that a student can count along. */
export function formatBytes(bytes: number): string {
  if (bytes < 1e5) return `${bytes.toLocaleString("en")}\u00a0bytes`;
  const [size, unit] = bytes < 1e6 ? [bytes / 1e3, "kB"] : [bytes / 1e6, "MB"];
  return `${Number(size.toPrecision(3))}\u00a0${unit}`;
}
