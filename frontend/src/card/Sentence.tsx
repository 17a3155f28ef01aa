import type { TapeNode } from "../api/types";

interface Props {
  text: string;
  node: TapeNode;
  target?: TapeNode | undefined;
}

/** A step's sentence, with the node that opens it and the one it sends to in bold. */
export function Sentence({ text, node, target }: Props) {
  const head = [`${node.name} = ${node.label}`, node.name].find((one) => text.startsWith(one));
  const rest = text.slice(head?.length);
  const place = target ? rest.indexOf(`back to ${target.name}`) : -1;
  const start = place + "back to ".length;
  return (
    <p>
      <b>{head}</b>
      {target && place >= 0
        ? [rest.slice(0, start), <b>{target.name}</b>, rest.slice(start + target.name.length)]
        : rest}
    </p>
  );
}
