// The commands for fixations: one by one, and in the grid.
import { isChecked } from "../model/coding.js";

/** The parts of the state on which these commands' buttons depend. `grid` changes with the grid's selection. */
export const LOOK_PARTS = ["look", "grid"];

/** Returns the commands by heading. */
export function lookCommands(state, editor, grid) {
  const open = { id: "grid", keys: ["C"], title: "Open the grid of crops", run: () => grid.open() };
  return {
    "Code fixations": [...oneByOne(state, editor).map((command) => ({ ...command, scope: "looks" })), open],
    "In the grid": inGrid(grid).map((command) => ({ ...command, scope: "grid" })),
  };
}

function oneByOne(state, editor) {
  const isEnabled = () => state.look !== null;
  return [
    {
      id: "look-confirm",
      keys: ["Enter"],
      title: "Confirm, and go on",
      caption: () => (["guess", "unsure"].includes(state.look?.state) ? "Confirm" : "Next"),
      run: () => editor.confirm(),
    },
    {
      id: "look-choose",
      keys: [..."123456789"],
      keysInHelp: ["1–9"],
      title: "Take an answer, and go on",
      run: (key) => editor.choose(key - 1),
    },
    {
      id: "look-none",
      keys: ["X"],
      title: "None of the objects, and go on",
      isEnabled,
      run: () => editor.answer(null),
    },
    { id: "look-noun", keys: ["N"], title: "Type the object", isEnabled, run: () => editor.noun.input.focus() },
    {
      id: "look-reset",
      keys: ["0"],
      title: "Take back your answer",
      isEnabled: () => isEnabled() && isChecked(state.look),
      run: () => editor.reset(),
    },
    { id: "least-sure", keys: ["U"], title: "Show the least sure", run: () => editor.offerNext() },
  ];
}

function inGrid(grid) {
  const isEnabled = () => grid.selection.length > 0;
  const travelling = (step, title) => ({
    id: `grid-${step}`,
    title,
    isEnabled: () => grid.canTravel(step),
    run: () => grid.travel(step),
  });
  return [
    {
      id: "grid-confirm",
      keys: ["Enter"],
      title: "Confirm the selected crops",
      caption: () => (isEnabled() ? `Confirm ${grid.selection.length}` : "Confirm"),
      isEnabled,
      run: () => grid.confirm(),
    },
    { id: "grid-noun", keys: ["N"], title: "Move them to an object", isEnabled, run: () => grid.noun.input.focus() },
    { id: "grid-none", keys: ["X"], title: "Move them to none", isEnabled, run: () => grid.moveTo(null) },
    { id: "grid-reset", keys: ["0"], title: "Take back your answers", isEnabled, run: () => grid.reset() },
    { id: "regroup", keys: ["R"], title: "Group by the latest guesses", run: () => grid.regroup() },
    { keys: ["Z", "Ctrl+Z"], keysInHelp: ["Z"], ...travelling("undo", "Undo") },
    { keys: ["Shift+Z", "Ctrl+Y", "Ctrl+Shift+Z"], keysInHelp: ["Shift+Z"], ...travelling("redo", "Redo") },
    { id: "grid-close", keys: ["Escape"], title: "Select none, or close", run: () => grid.escape() },
  ];
}
