// Making and using elements. Users' text enters the page only as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const jpegUrl = (base64) => `data:image/jpeg;base64,${base64}`;

/** A new element with some properties and children. Children that are null or false are left out. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null && child !== false));
  return made;
}

/** A thin bar, filled to a share of its width. */
export function meter(share) {
  const bar = element("div", { className: "meter" });
  bar.style.setProperty("--share", percent(share));
  return bar;
}

/** How far across an element the pointer is, from 0 to 1. */
export function shareAcross(target, event) {
  const { left, width } = target.getBoundingClientRect();
  return (event.clientX - left) / width;
}

/** Follows a pointer that has gone down on `target`. `drop` is called when it is lifted, and `end` whatever happens. */
export function drag(target, down, { move, drop = () => {}, end = () => {} }) {
  const listening = new AbortController();
  const on = (name, listener) => target.addEventListener(name, listener, { signal: listening.signal });
  target.setPointerCapture(down.pointerId);
  on("pointermove", move);
  on("pointerup", drop);
  on("lostpointercapture", () => {
    listening.abort();
    end();
  });
}
