// Places in one view that another may fill. Each entry is an async function that gives a node, or nothing.
import { fill, h } from "./dom.js";

/** `ticket` entries get the pasted text. */
export const slots = { overview: [], ticket: [] };

/** A box for each entry, filled when its answer comes, so that a slow one holds up nothing. */
export const slotParts = (name, ...given) => slots[name].map((entry) => {
  const box = h("div.stack");
  entry(...given).then((node) => fill(box, node));
  return box;
});
