// The commands that only the review page has.
import { activityOf, isChecked } from "../model/coding.js";
import { lengthOf } from "../model/time.js";
import { byId } from "../views/dom.js";
import { boundaryOwner } from "./targets.js";

/** The parts of the state on which these commands' buttons depend. */
export const EDITING_PARTS = ["time", "coding", "range", "draft", "lost", "unsaved"];

/** Returns the commands for segments, by heading. */
export function segmentCommands(state, tools) {
  const scoped = (commands) => commands.map((command) => ({ ...command, scope: "actions" }));
  return {
    Label: scoped(labelling(state, tools)),
    "Shape segments": scoped([...shaping(state, tools), ...reviewing(state, tools)]),
  };
}

/** Returns the commands that serve both tracks. */
export function commonCommands(state, editor) {
  const travelling = (step, name) => ({
    id: step,
    title: name,
    caption: () => (state.coding[step] ? `${name}: ${state.coding[step]}` : name),
    isEnabled: () => state.unsaved > 0 || state.coding[step] !== null,
    run: () => editor.travel(step),
  });
  return [
    { keys: ["Z", "Ctrl+Z"], ...travelling("undo", "Undo") },
    { keys: ["Shift+Z", "Ctrl+Y", "Ctrl+Shift+Z"], keysInHelp: ["Shift+Z", "Ctrl+Y"], ...travelling("redo", "Redo") },
    {
      id: "cancel",
      keys: ["Escape"],
      title: "Drop the range, box or new segment",
      run: () => state.set({ range: null, draft: null, box: null }),
    },
    { id: "export", keys: ["E"], title: "Export", run: () => byId("export").showModal() },
  ];
}

/** Returns commands by heading, such that none of them can run without the server. */
export function needingServer(state, groups) {
  const guarded = (command) => ({
    ...command,
    isEnabled: () => state.recording !== null && !state.lost && (command.isEnabled?.() ?? true),
  });
  return Object.fromEntries(Object.entries(groups).map(([heading, commands]) => [heading, commands.map(guarded)]));
}

function labelling(state, { editor, guide, form }) {
  const hasTarget = () => Boolean(state.draft ?? state.selected);
  const typing = (field) => ({ isEnabled: hasTarget, run: () => field.input.focus() });
  return [
    {
      id: "confirm",
      keys: ["Enter"],
      title: "Confirm, and play the next guess",
      caption: () => (state.draft ? "Add" : state.selected && !isChecked(state.selected) ? "Confirm" : "Next"),
      run() {
        if (form.isChanged) return form.submit();
        document.activeElement.blur();
        return guide.confirmAndGoOn();
      },
    },
    {
      id: "choose",
      keys: [..."123456789"],
      keysInHelp: ["1–9"],
      title: "Take an alternative",
      run: (key) => editor.choose(key - 1),
    },
    { id: "verb", keys: ["V"], title: "Type the verb", ...typing(form.verb) },
    { id: "noun", keys: ["N"], title: "Type the object", ...typing(form.noun) },
    { id: "other", keys: ["O"], title: "Add a second object", ...typing(form.other) },
    { id: "worth-checking", keys: ["U"], title: "Play what is most worth checking", run: () => guide.offerNext() },
  ];
}

function shaping(state, { editor }) {
  // While edits are on their way, the coding on screen cannot say what the next will find.
  const when = (test) => () => state.unsaved > 0 || Boolean(test());
  const boundary = (edge, name) => {
    const owner = () => state.duration > 0 && boundaryOwner(state.coding, state.time, edge);
    return {
      title: `Move the ${name.toLowerCase()} to the playhead`,
      caption: () => (owner() ? `${name} “${activityOf(owner().label)}”` : name),
      isEnabled: when(owner),
      run: () => editor.moveToPlayhead(edge),
    };
  };
  const canJoin = () => (state.selected ?? state.coding.before(state.time)) && state.coding.after(state.time);
  return [
    { id: "start-here", keys: ["["], ...boundary("start_s", "Start") },
    { id: "end-here", keys: ["]"], ...boundary("end_s", "End") },
    { id: "add", keys: ["A"], title: "Add a segment", run: () => editor.startDraft() },
    {
      id: "split",
      keys: ["S"],
      title: "Split at the playhead",
      isEnabled: when(() => state.selected && state.duration),
      run: () => editor.split(),
    },
    { id: "join", keys: ["G"], title: "Join to the next segment", isEnabled: when(canJoin), run: () => editor.join() },
    {
      id: "delete",
      keys: ["X", "Delete"],
      title: "Delete the segment",
      isEnabled: when(() => state.selected),
      run: () => editor.delete(),
    },
    { id: "reset", keys: ["0"], title: "Reset to kgtool's guess", run: () => editor.reset() },
  ];
}

function reviewing(state, { editor }) {
  const hasRange = () => state.range !== null && lengthOf(state.range) > 0;
  return [
    {
      id: "mark",
      keys: ["M"],
      title: "Mark a range's start, then its end",
      caption: () => (hasRange() ? "Unmark" : state.range ? "Mark end" : "Mark"),
      run: () => editor.mark(),
    },
    {
      id: "reviewed",
      keys: ["Shift+R"],
      title: "Confirm the range, or all up to here",
      caption: () => (hasRange() ? "Range is reviewed" : "Reviewed up to here"),
      run: () => editor.markReviewed(),
    },
  ];
}
