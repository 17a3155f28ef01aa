import type { ComponentChildren } from "preact";

const VERB = / (?:passes its|gets its|starts the|is) /;

interface Props {
  text: string;
  /** The name of the node that the step sends to. */
  target?: string | undefined;
  children?: ComponentChildren;
}

/** A step's sentence, with the node that opens it and the one it sends to in bold. */
export function Sentence({ text, target, children }: Props) {
  const head = text.slice(0, VERB.exec(text)?.index ?? 0);
  const rest = text.slice(head.length);
  const place = target ? rest.indexOf(`back to ${target}`) : -1;
  const start = place + "back to ".length;
  return (
    <p>
      <b>{head}</b>
      {target && place >= 0
        ? [rest.slice(0, start), <b>{target}</b>, rest.slice(start + target.length)]
        : rest}
      {children}
    </p>
  );
}
