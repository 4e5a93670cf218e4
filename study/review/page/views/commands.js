// Commands, and the keys and buttons that run them.
//
// A command has an `id`, `keys`, a `title` and a `run`, which is given the key. It may have `isEnabled`, a `caption`
// for its button, and `repeats` if holding its key should run it again. With a `scope`, its keys work only on that
// track or in that dialog. Without one, they work while no dialog is open.
import { byId, element } from "./dom.js";

const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };
const keyName = (key) => key.replace(/ |Arrow\w+|Escape/, (name) => KEY_NAMES[name]);

/** Binds commands, given by the heading that the help lists them under. Their buttons are drawn when `parts` change. */
export function bindCommands(state, groups, parts) {
  const commands = Object.values(groups).flat();
  const run = (command, key) => {
    if (!(command.isEnabled?.() ?? true)) return;
    state.set({ message: null, command });
    command.run(key);
  };
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && event.target.matches("input, select")) event.target.blur();
    const key = keyOf(event);
    const command = !isForBrowser(event) && commands.find((one) => one.keys.includes(key) && isInScope(one, state));
    if (!command) return;
    event.preventDefault();
    if (command.repeats || !event.repeat) run(command, key);
  });
  // A button that is clicked does not take the focus, or the next Enter or Space would press it again.
  addEventListener("mousedown", (event) => {
    if (!event.target.closest("button")) return;
    event.preventDefault();
    if (!event.target.closest("form")) document.activeElement.blur();
  });
  const drawers = commands.map((command) => bindButton(command, run));
  state.on(parts, () => drawers.forEach((draw) => draw()));
  drawHelp(groups);
}

/** A key as commands name it. Shift counts only where it does not pick the character, and AltGr is not Ctrl. */
function keyOf(event) {
  const isLetter = /^[a-z]$/i.test(event.key);
  const control = event.metaKey || (event.ctrlKey && !event.altKey) ? "Ctrl+" : "";
  const alt = event.altKey && (isLetter || event.key.length > 1) ? "Alt+" : "";
  const shift = event.shiftKey && (isLetter || event.key.length > 1) ? "Shift+" : "";
  return control + alt + shift + (isLetter ? event.key.toUpperCase() : event.key);
}

function isForBrowser({ target, key }) {
  const pressesControl = target.matches("button, summary") && (key === "Enter" || key === " ");
  return pressesControl || target.matches("input, select");
}

function isInScope({ scope }, { track }) {
  const dialog = document.querySelector("dialog[open]");
  return dialog ? scope === dialog.id : (scope ?? track) === track;
}

/** Wires up a command's button, if it has one, and returns the function that keeps it up to date. */
function bindButton(command, run) {
  const button = document.querySelector(`[data-command="${command.id}"]`);
  if (!button) return () => {};
  const key = keyName(command.keys[0]);
  const caption = element("span", {}, button.textContent);
  button.onclick = () => run(command);
  button.title = `${command.title} (${key})`;
  if (button.matches(".icon")) button.ariaLabel = command.title;
  else button.replaceChildren(caption, element("kbd", {}, key.replace("Shift+", "⇧")));
  return () => {
    const text = command.caption?.() ?? caption.textContent;
    button.disabled = !(command.isEnabled?.() ?? true);
    if (text === caption.textContent) return;
    caption.textContent = text;
    button.title = `${text}\n${command.title} (${key})`;
  };
}

function drawHelp(groups) {
  const row = ({ title, keys, keysInHelp = keys }) =>
    element("p", {}, element("span", {}, title), ...keysInHelp.map((key) => element("kbd", {}, keyName(key))));
  const section = ([heading, commands]) => element("section", {}, element("h3", {}, heading), ...commands.map(row));
  byId("keys").replaceChildren(...Object.entries(groups).map(section));
}
