// The report: the viewer, over recordings that the page itself holds.
import { Coding } from "./model/coding.js";
import { Looks } from "./model/looks.js";
import { State } from "./model/state.js";
import { VIEWER_PARTS, showViewer } from "./viewer.js";
import { bindCommands } from "./views/commands.js";
import { byId } from "./views/dom.js";

const state = new State();
const { player, commands } = showViewer(state, { open, reasonsFor: (segment) => segment.reasons });
bindCommands(state, commands, VIEWER_PARTS);
state.set({ recordings: JSON.parse(byId("data").textContent) });
if (state.recordings.length) open(state.recordings[0].position);

async function open(position) {
  const { packed } = state.recordings.find((recording) => recording.position === position);
  const { coding, looks, footage, video } = await unpacked(packed);
  const note = video.failure && { text: video.failure };
  state.open({ position, footage }, new Coding(coding), new Looks(looks));
  const showNext = () => player.show(video.urls.length ? { video: video.urls.shift() } : { note });
  player.onFailure = showNext;
  showNext();
  state.seek(state.time);
}

function unpacked(base64) {
  const compressed = new Blob([Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))]);
  return new Response(compressed.stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
