// The page's link to `kgtool review`. It keeps the state up to date, and sends edits one at a time, in order.
//
// It adds to the state: `codebook`, `learning`, `media`, `unsaved` (how many edits wait) and `lost` (why there
// is no server).
import { Coding, asShown } from "../model/coding.js";
import { Looks } from "../model/looks.js";
import { middleOf } from "../model/time.js";

const RETRY_MS = 1000;
/** The server answers a poll within a second, so one that takes this long has stopped. */
const POLL_TIMEOUT_MS = 15000;
const GONE =
  "kgtool review is not answering, so editing is off. All that was shown as saved is kept. Start it again to go on.";
const RESTARTED = "kgtool review was started again, so editing is off. Open the address that it printed to go on.";

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Connection {
  #state;
  #session;
  #changes = -1;
  /** Settles when all that has been queued is done. */
  #queue = Promise.resolve();
  /** Counts the edits that failed. Those queued behind one were meant for a coding that never came about. */
  #failures = 0;
  #isPointing = false;

  constructor(state, session) {
    this.#state = state;
    this.#session = session;
    state.set({
      codebook: { verb: [], noun: [] },
      learning: { state: "off", looks_behind: [] },
      unsaved: 0,
      lost: null,
    });
    state.on(["selected", "recording"], () => this.#point());
    addEventListener("focus", () => this.#point());
    addEventListener("beforeunload", (event) => state.unsaved && event.preventDefault());
  }

  /** Opens a recording, after the edits that are waiting. */
  open(position) {
    return this.#inTurn(async () => {
      const { footage, problem, news } = await this.#ask("recording", { position });
      this.#state.open({ position, footage, problem }, new Coding(news.coding), new Looks(news.looks));
      this.#state.set({ media: news.media });
      this.#take({ ...news, coding: null });
      this.#state.seek(this.#state.time);
    });
  }

  /**
   * Queues an edit, and resolves once it is stored. Rejects, with the reason, if it is not.
   * When its turn comes, `plan` is given the coding, and returns the `operation` or throws. It may add `allowNew`,
   * and `then`, which is called once the edit shows.
   */
  edit(plan) {
    const state = this.#state;
    const [failures, recording] = [this.#failures, state.recording];
    state.set({ unsaved: state.unsaved + 1 });
    return this.#inTurn(async () => {
      try {
        if (failures !== this.#failures) throw new Error(state.message?.text ?? "The edit before this one failed.");
        if (recording !== state.recording) throw new Error("Another recording was opened first, so that was not done.");
        await this.#send(plan(state.coding));
      } finally {
        state.set({ unsaved: state.unsaved - 1 });
      }
    });
  }

  /** Queues steps on the fixations of any recordings, which are stored together. Resolves with the news. */
  editGrid(steps, allowNew) {
    const state = this.#state;
    state.set({ unsaved: state.unsaved + 1 });
    const send = () => this.#askForNews("edit-grid", { session: this.#session, steps, allow_new: allowNew });
    return this.#inTurn(send).finally(() => state.set({ unsaved: state.unsaved - 1 }));
  }

  /** What is new of some recordings' fixations, after the edits that are waiting. */
  grid(recordings) {
    return this.#inTurn(() => this.#ask("grid", { recordings }));
  }

  crops(fixations) {
    return this.#ask("crops", { fixations });
  }

  /** Saves a box of the frame at the playhead, after any edit that adds its noun. Resolves with the file. */
  saveExample(noun, box) {
    const example = { position: this.#position, time_s: this.#state.time, box, noun };
    return this.#inTurn(() => this.#ask("example", example));
  }

  search(text) {
    return this.#ask("search", { text });
  }

  reasonsFor(segment) {
    return this.#ask("reasons", { position: this.#position, segment: asShown(segment) }).catch(() => null);
  }

  /** The starts of the open recording's unchecked segments, the most worth checking first. */
  worthChecking() {
    return this.#inTurn(() => this.#ask("worth-checking", { position: this.#position }));
  }

  askForCopy() {
    return this.#ask("copy", { position: this.#position });
  }

  /** The whole run in some format, as a file. */
  async exported(kind) {
    const response = await this.#inTurn(() => this.#post("export", { kind }));
    return new File([await response.blob()], response.headers.get("Content-Disposition").split('"')[1]);
  }

  /** Follows the server for ever. A hidden tab rests, since browsers allow a server six connections. */
  async listen() {
    for (;;) {
      while (document.hidden)
        await new Promise((resolve) => addEventListener("visibilitychange", resolve, { once: true }));
      try {
        await this.#askForNews("poll", {}, AbortSignal.timeout(POLL_TIMEOUT_MS));
      } catch (error) {
        if (!this.#state.lost) this.#state.set({ lost: error.name === "Error" ? error.message : GONE });
        this.#changes = -1;
        await sleep(RETRY_MS);
      }
    }
  }

  get #position() {
    return this.#state.recording.position;
  }

  #inTurn(job) {
    const done = this.#queue.then(job);
    this.#queue = done.catch(() => {});
    return done;
  }

  async #send({ operation, allowNew = false, then }) {
    try {
      const news = await this.#askForNews("edit", { session: this.#session, operation, allow_new: allowNew });
      if (news.stale) throw new Error(news.stale);
      const verb = { undo: "Undone", redo: "Redone" }[operation] ?? "Saved";
      if (news.done) this.#state.say(`${verb}: ${news.done}`);
    } catch (error) {
      this.#failures += 1;
      this.#state.say(error.message, { isError: true });
      throw error;
    }
    then?.();
  }

  /** Sends a message with what this tab already knows, and takes in and returns the news. */
  async #askForNews(name, message, signal) {
    const { latest, latestLooks, codebook } = this.#state;
    const { version, revision } = latest;
    const words = codebook.verb.length + codebook.noun.length;
    const known = { position: this.#position, changes: this.#changes, version, revision, words, ...latestLooks.known };
    const news = await this.#ask(name, { ...known, ...message }, signal);
    this.#take({ ...news, coding: news.coding && latest.spliced(news.coding) });
    return news;
  }

  /** Takes in news, which may have been overtaken on its way. */
  #take({ session, changes, position, coding, looks, codebook, media, learning, recordings }) {
    const state = this.#state;
    if (session !== this.#session) {
      location.reload();
      throw new Error("kgtool review was started again. The page is being reloaded.");
    }
    if (state.lost) state.set({ lost: null, message: null });
    if (coding && position === this.#position) state.update(coding);
    if (position === this.#position) state.updateLooks(looks);
    if (changes < this.#changes) return;
    this.#changes = changes;
    state.set({ learning, recordings, ...(codebook && { codebook }), ...(position === this.#position && { media }) });
  }

  /** Tells the server where the coder is. One request goes at a time, so that the last to arrive is the latest. */
  async #point() {
    if (this.#isPointing || !this.#state.recording) return;
    const { selected, time, recording } = this.#state;
    this.#isPointing = true;
    // If it fails, the poll finds out why.
    await this.#ask("cursor", { position: recording.position, time_s: selected ? middleOf(selected) : time }).catch(
      () => {},
    );
    this.#isPointing = false;
    if (selected !== this.#state.selected || recording !== this.#state.recording) this.#point();
  }

  async #ask(name, message, signal) {
    return (await this.#post(name, message, signal)).json();
  }

  async #post(name, message, signal) {
    const request = {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(message),
      signal,
    };
    const response = await fetch(`api/${name}`, request).catch(() => null);
    if (!response || response.status === 403) {
      this.#state.set({ lost: response ? RESTARTED : GONE });
      throw new Error("kgtool did not answer, so that may not have been saved.");
    }
    if (!response.ok) throw new Error(await response.text());
    return response;
  }
}
