// Fetches the crops that are wanted, a batch at a time, and keeps them. A crop is named by its recording and index.
import { jpegUrl } from "../views/dom.js";

/** Few enough that the first come soon, and that a scroll does not wait long for those that it left behind. */
const BATCH = 16;

export class Crops {
  #connection;
  #urls = new Map();
  /** The callback of each crop that is wanted. */
  #wanted = new Map();
  #isFetching = false;

  constructor(connection) {
    this.#connection = connection;
  }

  /** Calls `show` with a crop's address, or with null if there is no picture, unless it is dropped before that. */
  want(crop, show) {
    if (this.#urls.has(keyOf(crop))) return show(this.#urls.get(keyOf(crop)));
    this.#wanted.set(crop, show);
    queueMicrotask(() => this.#fetch());
  }

  drop(crop) {
    this.#wanted.delete(crop);
  }

  dropAll() {
    this.#wanted.clear();
  }

  async #fetch() {
    if (this.#isFetching) return;
    this.#isFetching = true;
    try {
      while (this.#wanted.size) await this.#fetchBatch([...this.#wanted.keys()].slice(0, BATCH));
    } finally {
      this.#isFetching = false;
    }
  }

  async #fetchBatch(batch) {
    const pictures = await this.#connection.crops(batch.map(({ position, index }) => [position, index]));
    batch.forEach((crop, number) => {
      const url = pictures[number] && jpegUrl(pictures[number]);
      if (url) this.#urls.set(keyOf(crop), url);
      this.#wanted.get(crop)?.(url);
      this.drop(crop);
    });
  }
}

const keyOf = ({ position, index }) => `${position} ${index}`;
