// The review page: the viewer, with editing, over a running `kgtool review`.
import { EDITING_PARTS, commonCommands, needingServer, segmentCommands } from "./editing/commands.js";
import { Connection } from "./editing/connection.js";
import { allowDragging } from "./editing/dragging.js";
import { Editor } from "./editing/editor.js";
import { Form } from "./editing/form.js";
import { Guide } from "./editing/guide.js";
import { allowPhotos } from "./editing/photos.js";
import { allowSearch } from "./editing/search.js";
import { showMedia, showStatus } from "./editing/status.js";
import { LOOK_PARTS, lookCommands } from "./looks/commands.js";
import { LookEditor } from "./looks/editor.js";
import { Grid } from "./looks/grid.js";
import { State } from "./model/state.js";
import { HAS_TRACK, VIEWER_PARTS, showViewer } from "./viewer.js";
import { bindCommands } from "./views/commands.js";
import { byId, element } from "./views/dom.js";

const { session, blind, position, recordings } = JSON.parse(byId("data").textContent);
const state = new State();
showStatus(state, { isBlind: blind });
const connection = new Connection(state, session);
const viewer = showViewer(state, {
  open: (other) => connection.open(other),
  reasonsFor: (segment) => connection.reasonsFor(segment),
  choose: (index) => state.lost || (state.track === "looks" ? lookEditor : editor).choose(index),
});
const editor = new Editor(state, connection, viewer.player);
const guide = new Guide(state, connection, viewer.player, editor);
const form = new Form(state, editor, viewer.player);
const lookEditor = new LookEditor(state, connection, viewer.player);
state.set({ recordings });
showMedia(state, viewer.player, connection);
allowDragging(state, editor, viewer);
const editing = needingServer(state, {
  ...(HAS_TRACK.actions && segmentCommands(state, { editor, guide, form })),
  "At any time": [
    ...commonCommands(state, editor),
    allowPhotos(state, connection, viewer.player),
    ...(blind || !HAS_TRACK.actions ? [] : [allowSearch(state, connection)]),
  ],
  ...(HAS_TRACK.looks && lookCommands(state, lookEditor, new Grid(state, connection))),
});
bindCommands(state, { ...editing, ...viewer.commands }, [...VIEWER_PARTS, ...EDITING_PARTS, ...LOOK_PARTS]);
for (const button of byId("formats").children) button.onclick = () => download(button.value);

// The address keeps the open recording for a reload, and loses the token, which is in a cookie by now.
const wanted = recordings.find((recording) => location.hash === `#${recording.position}`)?.position ?? position;
state.on(["recording"], () => history.replaceState(null, "", `/#${state.recording.position}`));
await connection.open(wanted);
if (blind && HAS_TRACK.actions && !state.coding.segments.length)
  state.say("To add a segment, drag on the timeline, or press M at its start, M at its end, and A.");
connection.listen();

async function download(kind) {
  byId("export").close();
  state.say("Exporting…");
  const file = await connection.exported(kind);
  const href = URL.createObjectURL(file);
  element("a", { href, download: file.name }).click();
  URL.revokeObjectURL(href);
  state.say(`Exported ${file.name}`);
}
