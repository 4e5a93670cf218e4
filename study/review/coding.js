// The person's corrections, laid over kgtool's guesses. Only a label that they confirmed or typed is `checked`.
class Coding {
  constructor(data) {
    this.data = data;
    this.key = `kgtool-${data.run}`;
    this.edits = this.stored();
  }

  stored() {
    try {
      return JSON.parse(localStorage.getItem(this.key)) ?? {};
    } catch {
      return this.edits ?? {};
    }
  }

  // A recording's segments as they now stand, in time order.
  segments(recording) {
    const guesses = this.data.recordings[recording].segments;
    const edits = this.edits[recording] ?? {};
    const ids = new Set([...guesses.keys()].map(String).concat(Object.keys(edits)));
    return [...ids]
      .map((id) => ({ id, guess: guesses[id], ...guesses[id], ...edits[id] }))
      .sort((a, b) => a.start_s - b.start_s);
  }

  // With no `change`, the guess is restored. Returns whether the browser kept it.
  edit(recording, id, change) {
    this.edits = this.stored(); // Another tab may have saved since.
    const edits = (this.edits[recording] ??= {});
    if (change) edits[id] = { ...edits[id], ...change };
    else delete edits[id];
    try {
      localStorage.setItem(this.key, JSON.stringify(this.edits));
      return true;
    } catch {
      return false;
    }
  }

  // Every segment gets a row, so that unchecked time is not taken for idle; only checked ones get labels.
  manifest() {
    const cell = (value) => `"${String(value ?? "").replace(/^'*[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
    const rows = this.data.recordings.flatMap((recording, place) =>
      this.segments(place)
        .filter((segment) => !segment.deleted)
        .map((s) => [recording.path, s.start_s, s.end_s, recording.gazePath, s.checked ? s.verb : "", s.checked ? s.noun : ""]),
    );
    return ["file,start_s,end_s,gaze,verb,noun", ...rows.map((row) => row.map(cell).join(",")), ""].join("\n");
  }
}
