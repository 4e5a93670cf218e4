// Takes the person to the next segment to check.

/** How long the next segment waits for its guess to learn from the last edit. */
const LEARNING_WAIT_MS = 1000;

/** Resolves once `isBehind` no longer holds, or when the time is up. */
export async function caughtUp(isBehind, waitMs = LEARNING_WAIT_MS) {
  const deadline = performance.now() + waitMs;
  while (isBehind() && performance.now() < deadline) await new Promise(requestAnimationFrame);
}

/** The next recording after the open one, going round, for which `uncheckedIn` is not 0. */
export function nextUnfinished({ recordings, recording }, uncheckedIn) {
  const unfinished = recordings.filter((other) => uncheckedIn(other) > 0 && other.position !== recording.position);
  return unfinished.find(({ position }) => position > recording.position) ?? unfinished[0];
}

export class Guide {
  #state;
  #connection;
  #player;
  #editor;
  /** Whether a confirmation is under way, until the next segment is on screen. */
  #isBusy = false;
  #isInterrupted = false;
  /** The starts of the segments that have been offered as worth checking, since the coding last changed. */
  #offered = new Set();

  constructor(state, connection, player, editor) {
    this.#state = state;
    this.#connection = connection;
    this.#player = player;
    this.#editor = editor;
    state.on(["seek", "recording", "draft"], () => (this.#isInterrupted = true));
    state.on(["command"], () => (this.#isInterrupted ||= state.command.id !== "confirm"));
    state.on(["recording", "unsaved"], () => this.#offered.clear());
  }

  /**
   * Confirms the selected segment, if there is one, and then plays the next unchecked one, unless the person has done
   * something else meanwhile. A call before that one is on screen does nothing, so that it is never confirmed unseen.
   */
  async confirmAndGoOn() {
    if (this.#isBusy) return;
    this.#isBusy = true;
    try {
      this.#player.pause();
      const { command } = this.#state;
      if (this.#state.selected) await this.#editor.confirm();
      this.#isInterrupted = command !== this.#state.command;
      await caughtUp(() => this.#state.learning.state === "learning" && !this.#isInterrupted);
      if (!this.#isInterrupted) await this.#play(this.#state.coding.nextUnchecked(this.#state.time)?.start_s);
    } finally {
      this.#isBusy = false;
    }
  }

  /** Plays the segment most worth checking, here or in the next unfinished recording. Each call offers another. */
  async offerNext() {
    let starts = await this.#connection.worthChecking();
    const unfinished = starts.length ? null : this.#nextUnfinished();
    if (unfinished) {
      await this.#connection.open(unfinished.position);
      starts = await this.#connection.worthChecking();
    }
    if (starts.every((start) => this.#offered.has(start))) this.#offered.clear();
    const start = starts.find((time) => !this.#offered.has(time));
    this.#offered.add(start);
    await this.#play(start);
  }

  #nextUnfinished() {
    return nextUnfinished(this.#state, ({ unchecked }) => unchecked);
  }

  async #play(start) {
    if (start === undefined) {
      const more = this.#nextUnfinished() ? "Press U for the next recording." : "No other recording has any.";
      return this.#state.say(`This recording has no guess left to check. ${more}`);
    }
    this.#state.seek(start);
    this.#player.playSelected();
    await this.#player.settled();
  }
}
