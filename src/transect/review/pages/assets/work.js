// What the person has done so far: changes laid over the sheet's rows, their history, and their copy in the browser.

class Work {
  /** The fields that differ from the sheet, by item. An added row has a key of its own. Replaced, never altered. */
  changes = {};
  /** False once the browser has refused to keep them. */
  kept = true;
  #saved = "";
  #undone = [];
  #done = [];
  #typing = null;

  constructor(sheet, onchange) {
    this.given = new Map(sheet.rows.map((row) => [row.item, row]));
    this.cursor = sheet.rows[0].item;
    this.onchange = onchange;
    // All pages on disk may share one storage, and a copy of this file may be a second person's.
    this.family = `transect-review/1/${sheet.id}/`;
    this.key = this.family + location.pathname;
    this.#adopt(this.#stored(this.key));
    this.keep();
  }

  row(key) {
    return { ...this.given.get(key), ...this.changes[key], key };
  }

  get added() {
    return Object.keys(this.changes).filter((key) => !this.given.has(key));
  }

  get empty() {
    return !Object.keys(this.changes).length;
  }

  get unsaved() {
    return !this.empty && JSON.stringify(this.changes) !== this.#saved;
  }

  get canUndo() {
    return this.#done.length > 0;
  }

  /** Sets a row's fields, or with null drops its changes. Calls with the same `typing` undo as one. */
  set(key, fields, typing = null) {
    const { [key]: old, ...others } = this.changes;
    const given = this.given.get(key);
    const differing = Object.entries(fields ? { ...old, ...fields } : {}).filter(([name, value]) => value !== given?.[name]);
    if (JSON.stringify(differing) === JSON.stringify(Object.entries(old ?? {}))) return;
    this.replace(differing.length ? { ...this.changes, [key]: Object.fromEntries(differing) } : others, typing);
  }

  replace(changes, typing = null) {
    if (!typing || typing !== this.#typing) this.#done.push({ changes: this.changes, cursor: this.cursor });
    [this.changes, this.#typing, this.#undone] = [changes, typing, []];
    this.keep();
  }

  undo() {
    return this.#travel(this.#done, this.#undone);
  }

  redo() {
    return this.#travel(this.#undone, this.#done);
  }

  markSaved() {
    this.#saved = JSON.stringify(this.changes);
    this.keep();
  }

  keep() {
    try {
      localStorage.setItem(this.key, JSON.stringify({ changes: this.changes, cursor: this.cursor, unsaved: this.unsaved }));
      this.kept = true;
    } catch {
      this.kept = false;
    }
    this.onchange();
  }

  /** Takes up what another tab of this file did, which this one would otherwise write over. True if that was news. */
  catchUp() {
    const stored = this.#stored(this.key);
    const news = Boolean(stored) && JSON.stringify(stored.changes) !== JSON.stringify(this.changes);
    if (news) {
      [this.#done, this.#undone, this.#typing] = [[], [], null];
      this.#adopt(stored);
    } else if (stored && !stored.unsaved) this.#saved = JSON.stringify(this.changes);
    return news;
  }

  /** The most that was done in this page under another name or in another folder, if anything. */
  elsewhere() {
    if (!this.kept) return undefined;
    const others = Object.keys(localStorage).filter((key) => key.startsWith(this.family) && key !== this.key);
    const size = (changes) => Object.keys(changes).length;
    return others.map((key) => this.#stored(key)?.changes ?? {}).filter(size).sort((a, b) => size(b) - size(a))[0];
  }

  #travel(from, to) {
    if (!from.length) return false;
    const { changes, cursor } = from.pop();
    to.push({ changes: this.changes, cursor });
    [this.changes, this.cursor, this.#typing] = [changes, cursor, null];
    this.keep();
    return true;
  }

  #stored(key) {
    try {
      const stored = JSON.parse(localStorage.getItem(key));
      return stored?.changes?.constructor === Object ? stored : null;
    } catch {
      return null;
    }
  }

  #adopt(stored) {
    if (!stored) return;
    [this.changes, this.cursor] = [stored.changes, stored.cursor];
    this.#saved = stored.unsaved ? "" : JSON.stringify(this.changes);
  }
}
