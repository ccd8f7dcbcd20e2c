// The reviewer's changes to the sheet's rows, with undo history and a backup in localStorage.

class ReviewState {
  /** The fields that differ from the sheet, by item. An added row has a key of its own. Never mutated, so undo can hold it. */
  changes = {};
  /** False if the last write to localStorage failed. */
  backedUp = true;
  /** The changes, as JSON, when they were last saved to a file. */
  #savedJson = "";
  #redoStack = [];
  #undoStack = [];
  #undoGroup = null;

  constructor(sheet, onchange) {
    this.originalRows = new Map(sheet.rows.map((row) => [row.item, row]));
    this.cursor = sheet.rows[0].item; // the key of the row that is shown
    this.onchange = onchange;
    // All local files may share one localStorage, and a copy of this page may be another reviewer's, so the key has the path.
    this.storagePrefix = `transect-review/1/${sheet.id}/`;
    this.storageKey = this.storagePrefix + location.pathname;
    this.#restore(this.#readBackup(this.storageKey));
    this.backUp();
  }

  /** A row as it is now. Its key is its item, or "new-…" if the reviewer added it. */
  row(key) {
    return { ...this.originalRows.get(key), ...this.changes[key], key };
  }

  get addedKeys() {
    return Object.keys(this.changes).filter((key) => !this.originalRows.has(key));
  }

  get empty() {
    return !Object.keys(this.changes).length;
  }

  get unsaved() {
    return !this.empty && JSON.stringify(this.changes) !== this.#savedJson;
  }

  get canUndo() {
    return this.#undoStack.length > 0;
  }

  /** Sets a row's fields, or with null drops its changes. Consecutive calls with the same `undoGroup` are undone together. */
  set(key, fields, undoGroup = null) {
    const { [key]: old, ...others } = this.changes;
    const original = this.originalRows.get(key);
    const differing = Object.entries(fields ? { ...old, ...fields } : {}).filter(([name, value]) => value !== original?.[name]);
    if (JSON.stringify(differing) === JSON.stringify(Object.entries(old ?? {}))) return;
    this.replace(differing.length ? { ...this.changes, [key]: Object.fromEntries(differing) } : others, undoGroup);
  }

  replace(changes, undoGroup = null) {
    if (!undoGroup || undoGroup !== this.#undoGroup) this.#undoStack.push({ changes: this.changes, cursor: this.cursor });
    [this.changes, this.#undoGroup, this.#redoStack] = [changes, undoGroup, []];
    this.backUp();
  }

  undo() {
    return this.#moveInHistory(this.#undoStack, this.#redoStack);
  }

  redo() {
    return this.#moveInHistory(this.#redoStack, this.#undoStack);
  }

  markSaved() {
    this.#savedJson = JSON.stringify(this.changes);
    this.backUp();
  }

  backUp() {
    try {
      localStorage.setItem(this.storageKey, JSON.stringify({ changes: this.changes, cursor: this.cursor, unsaved: this.unsaved }));
      this.backedUp = true;
    } catch {
      this.backedUp = false;
    }
    this.onchange();
  }

  /** Loads what another tab of this page did, which this tab would otherwise overwrite. True if anything changed. */
  syncWithOtherTab() {
    const backup = this.#readBackup(this.storageKey);
    const changed = Boolean(backup) && JSON.stringify(backup.changes) !== JSON.stringify(this.changes);
    if (changed) {
      [this.#undoStack, this.#redoStack, this.#undoGroup] = [[], [], null];
      this.#restore(backup);
    } else if (backup && !backup.unsaved) this.#savedJson = JSON.stringify(this.changes);
    return changed;
  }

  /** The largest set of changes made in a copy of this page with another name or folder, if there is one. */
  changesInCopy() {
    if (!this.backedUp) return undefined;
    const others = Object.keys(localStorage).filter((key) => key.startsWith(this.storagePrefix) && key !== this.storageKey);
    const size = (changes) => Object.keys(changes).length;
    return others.map((key) => this.#readBackup(key)?.changes ?? {}).filter(size).sort((a, b) => size(b) - size(a))[0];
  }

  #moveInHistory(from, to) {
    if (!from.length) return false;
    const { changes, cursor } = from.pop();
    to.push({ changes: this.changes, cursor });
    [this.changes, this.cursor, this.#undoGroup] = [changes, cursor, null];
    this.backUp();
    return true;
  }

  #readBackup(key) {
    try {
      const backup = JSON.parse(localStorage.getItem(key));
      return backup?.changes?.constructor === Object ? backup : null;
    } catch {
      return null;
    }
  }

  #restore(backup) {
    if (!backup) return;
    [this.changes, this.cursor] = [backup.changes, backup.cursor];
    this.#savedJson = backup.unsaved ? "" : JSON.stringify(this.changes);
  }
}
