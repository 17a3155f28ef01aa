import { computed } from "@preact/signals";
import { trace } from "../state/store";
import { Picture } from "./picture";

const source = computed(() => trace.value?.svg);

/** The picture of the trace on show. It is read again only when the server's SVG differs. */
export const shownPicture = computed(() => (source.value ? new Picture(source.value) : null));
