/** A message or a lesson's text, in which `backticks` mark code. */
export function Prose({ text }: { text: string }) {
  const parts = text.split(/(?<!`)`([^`\n]+)`(?!`)/);
  return <>{parts.map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</>;
}
