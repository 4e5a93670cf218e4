// The picture and its controls. The video follows the playhead, and leads it only while it plays.
import { JUST_INSIDE_S, clamp, formatTime, parseTime } from "../model/time.js";
import { byId, jpegUrl } from "./dom.js";
import { drawGaze } from "./gaze.js";

const SPEEDS = [0.25, 0.5, 0.75, 1, 1.5, 2, 4];
/** Seeking this far past a frame's time keeps the browser's rounding from showing the frame before. */
const INTO_FRAME_S = 0.0005;
/** The step when there are no frames to step by. */
const STEP_S = 0.1;
const PAUSE_ICON = "M3.5 3h3v10h-3zM9.5 3h3v10h-3z";
const MUTED_ICON = "M2 6h3l4-3.5v11L5 10H2zM10.5 7.3H15v1.4h-4.5z";

export class Player {
  /** Called when the browser cannot play the video that it was given, with whether its format may be the cause. */
  onFailure = () => {};

  #state;
  #video = byId("video");
  #url = null;
  #imageUrl = null;
  #isPlayable = false;
  /** While one segment is played, where it ends. */
  #stopAt = null;
  #frameRequest = 0;

  constructor(state) {
    this.#state = state;
    state.on(["seek"], () => this.#seek());
    state.on(["time", "selected", "look", "track", "box"], () => this.#draw());
    this.#video.onloadeddata = () => (this.#video.videoWidth ? this.#setPlayable(true) : this.#fail());
    this.#video.onerror = () => this.#fail();
    this.#video.onplay = this.#video.ontimeupdate = () => this.#follow();
    this.#video.onended = () => state.seek(this.#stopAt ?? state.duration);
    byId("gaze").onclick = () => this.toggle();
    this.#setUpControls();
  }

  get canPlay() {
    return this.#isPlayable;
  }

  get isPlaying() {
    return this.#isPlayable && !this.#video.paused;
  }

  /** Shows a `video` or an `image` by its address, or else the selected segment's thumbnail. A `note` goes on top. */
  show({ video = null, image = null, note = null }) {
    this.#imageUrl = image;
    if (video !== this.#url) {
      this.#url = video;
      if (video) this.#video.src = video;
      else this.#video.removeAttribute("src");
      this.#video.load();
      this.#setPlayable(false);
    }
    showNote(note);
    this.#draw();
  }

  toggle() {
    if (this.isPlaying) this.pause();
    else this.#play(null);
  }

  pause() {
    if (!this.isPlaying) return;
    this.#video.pause();
    this.#seek(); // The video has run on a little since the playhead was last moved.
  }

  /** Plays the selected segment from its start, and stops just inside its end. */
  playSelected() {
    const { selected } = this.#state;
    if (!selected) return;
    this.#state.seek(selected.start_s);
    this.#play(selected.end_s - JUST_INSIDE_S);
  }

  /** Resolves once the picture is that of the playhead. */
  async settled() {
    while (this.#isPlayable && this.#video.seeking) await new Promise(requestAnimationFrame);
  }

  /** Goes to the next frame, or with a `direction` of -1 to the one before. */
  stepFrame(direction) {
    this.pause();
    const { time, recording } = this.#state;
    const times = recording.footage?.frame_times_s;
    if (!times) return this.#state.seek(time + direction * STEP_S);
    const shown = times.findLastIndex((start) => start <= time + INTO_FRAME_S);
    this.#state.seek(times[clamp(shown + direction, 0, times.length - 1)]);
  }

  changeSpeed(direction) {
    byId("speed").selectedIndex = clamp(byId("speed").selectedIndex + direction, 0, SPEEDS.length - 1);
    this.#video.playbackRate = this.#video.defaultPlaybackRate = Number(byId("speed").value);
  }

  toggleSound() {
    this.#video.muted = !this.#video.muted;
  }

  #play(stopAt) {
    this.#stopAt = stopAt;
    // It is rejected only if a pause or another video comes first, or on an error, which has its own event.
    if (this.#isPlayable) this.#video.play().catch(() => {});
  }

  #seek() {
    if (this.#stopAt !== null) this.#video.pause();
    this.#stopAt = null;
    if (this.#isPlayable) this.#video.currentTime = this.#state.time + INTO_FRAME_S;
  }

  #follow() {
    cancelAnimationFrame(this.#frameRequest);
    if (!this.isPlaying) return;
    const time = this.#video.currentTime;
    if (this.#stopAt !== null && time >= this.#stopAt) return this.#state.seek(this.#stopAt);
    if (!this.#video.seeking) this.#state.follow(time);
    this.#frameRequest = requestAnimationFrame(() => this.#follow());
  }

  #fail() {
    this.#setPlayable(false);
    if (this.#url) this.onFailure(this.#video.error?.code !== MediaError.MEDIA_ERR_NETWORK);
  }

  #setPlayable(isPlayable) {
    this.#isPlayable = isPlayable;
    this.#seek();
    this.#draw();
    this.#state.set({ canPlay: isPlayable });
  }

  #draw() {
    const { time, selected, recording, duration } = this.#state;
    const thumbnail = this.#isPlayable ? null : selected?.thumbnail;
    const still = this.#imageUrl ?? (thumbnail && jpegUrl(thumbnail.jpeg_base64));
    this.#video.hidden = !this.#isPlayable;
    byId("still").hidden = !still;
    if (still && byId("still").getAttribute("src") !== still) byId("still").src = still;
    drawGaze(
      byId("gaze"),
      this.#state,
      this.#isPlayable || still ? recording?.footage : null,
      thumbnail?.time_s ?? time,
    );
    if (document.activeElement !== byId("clock")) byId("clock").value = formatTime(time);
    byId("duration").textContent = `/ ${formatTime(duration)}`;
  }

  #setUpControls() {
    const [speed, clock] = [byId("speed"), byId("clock")];
    speed.append(...SPEEDS.map((rate) => new Option(`${rate}×`, rate, rate === 1, rate === 1)));
    speed.onchange = () => {
      this.changeSpeed(0);
      speed.blur();
    };
    clock.onfocus = () => clock.select();
    clock.onblur = () => this.#draw();
    clock.onkeydown = ({ key }) => {
      if (key !== "Enter") return;
      this.#state.seek(parseTime(clock.value));
      clock.blur();
    };
    swapIcon("play", this.#video, ["play", "pause", "emptied"], () => !this.#video.paused && PAUSE_ICON);
    swapIcon("sound", this.#video, ["volumechange"], () => this.#video.muted && MUTED_ICON);
  }
}

/** After each of a video's `events`, a command's button gets the icon that `other` gives, or else its own. */
function swapIcon(command, video, events, other) {
  const path = document.querySelector(`[data-command="${command}"] path`);
  const own = path.getAttribute("d");
  const draw = () => path.setAttribute("d", other() || own);
  for (const name of events) video.addEventListener(name, draw);
  draw();
}

function showNote(note) {
  const box = byId("screen-note");
  const [title, text, progress] = box.children;
  box.hidden = !note;
  title.textContent = note?.title ?? "";
  text.textContent = note?.text ?? "";
  progress.hidden = note?.share === undefined;
  progress.value = note?.share ?? 0;
}
