// The reviewer's changes to the sheet's rows, with undo history and a backup in localStorage.

class ReviewState {
  /** The fields that differ from the sheet, by item. An added row has a key of its own. Never mutated, so undo can hold it. */
  changes = {};
  /** False if the last write to localStorage failed. */
  backedUp = true;
  /** The tasks in any file that was saved or loaded. A later file has them too, in case their changes were taken back. */
  tasksInFiles = new Set();
  /** Whether the reviewer has answered the offer of work from another copy of the page. */
  offerAnswered = false;
  /** The changes, as JSON, when they were last saved to a file. */
  #savedJson = "{}";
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

  /** A row as it is now. Its key is its item, or "new-…" if the reviewer added it. Rows of the gold are not in the sheet. */
  row(key) {
    return { ...this.originalRows.get(key), ...this.changes[key], key };
  }

  get addedKeys() {
    return Object.keys(this.changes).filter((key) => !this.originalRows.has(key));
  }

  get empty() {
    return !Object.keys(this.changes).length && !this.tasksInFiles.size;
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

  /** Takes back the calls of `set` with this `undoGroup`, if they were the last. */
  cancel(undoGroup) {
    if (undoGroup !== this.#undoGroup) return;
    [this.changes, this.#undoGroup] = [this.#undoStack.pop().changes, null];
    this.backUp();
  }

  /** How many rows have changes here that `changes` lacks or contradicts. */
  countMissingFrom(changes) {
    // The key of an added row is not saved, so only its content identifies it.
    const content = ([key, fields]) => JSON.stringify([key.startsWith("new-") || key, Object.entries(fields).filter(([, value]) => value).sort()]);
    const others = new Set(Object.entries(changes).map(content));
    return Object.entries(this.changes).filter((entry) => !others.has(content(entry))).length;
  }

  undo() {
    return this.#moveInHistory(this.#undoStack, this.#redoStack);
  }

  redo() {
    return this.#moveInHistory(this.#redoStack, this.#undoStack);
  }

  /** `rows` are those of the file that was saved or loaded. */
  markSaved(rows) {
    for (const { task } of rows) if (task) this.tasksInFiles.add(task);
    this.#savedJson = JSON.stringify(this.changes);
    this.backUp();
  }

  backUp() {
    try {
      const { changes, cursor, unsaved, offerAnswered } = this;
      localStorage.setItem(this.storageKey, JSON.stringify({ changes, cursor, unsaved, offerAnswered, tasksInFiles: [...this.tasksInFiles] }));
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
    for (const task of backup?.tasksInFiles ?? []) this.tasksInFiles.add(task);
    return changed;
  }

  /** The backup of a copy of this page, with another name or folder, that has most changes to rows which have none here. */
  workInCopy() {
    if (!this.backedUp || this.offerAnswered) return undefined;
    const others = Object.keys(localStorage).filter((key) => key.startsWith(this.storagePrefix) && key !== this.storageKey);
    const size = (backup) => Object.keys(backup?.changes ?? {}).filter((key) => !this.changes[key]).length;
    return others.map((key) => this.#readBackup(key)).filter(size).sort((a, b) => size(b) - size(a))[0];
  }

  /** Adds the work from `workInCopy`, or with null declines it. Where both changed a row, this page's change stays. */
  answerOffer(backup) {
    this.offerAnswered = true;
    for (const task of backup?.tasksInFiles ?? []) this.tasksInFiles.add(task);
    if (backup) this.replace({ ...backup.changes, ...this.changes });
    else this.backUp();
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
    [this.changes, this.cursor, this.offerAnswered] = [backup.changes, backup.cursor, backup.offerAnswered];
    this.tasksInFiles = new Set(backup.tasksInFiles);
    this.#savedJson = backup.unsaved ? "" : JSON.stringify(this.changes);
  }
}
