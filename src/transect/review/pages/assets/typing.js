// Tells shortcuts from stray typing. Each letter of a word typed outside a field would otherwise decide something.

/** Letters that follow each other within this many milliseconds may be one word. */
const TYPING_GAP = 700;

/**
 * There are two signs of typing. One is a character that is no shortcut, or a capital: what the letters before it did
 * is then taken back. The other is a second letter after a click on text, so after such a click a decision waits for it.
 * Keys do nothing from then until the typing stops.
 */
class TypingGuard {
  #afterClick = false;
  #lastLetterTime = -Infinity;
  #typing = false;
  #waiting = null;
  #beforeWord = null;

  /** `onTyping` is given the reviewer's {changes, cursor} as they were before the word. */
  constructor(state, onTyping) {
    Object.assign(this, { state, onTyping });
    addEventListener("pointerdown", (event) => {
      this.endWord();
      this.#afterClick = !event.target.closest("button, input, textarea, select, dialog");
    });
    addEventListener("focusin", (event) => event.target.matches("input, textarea, select") && this.endWord());
  }

  /** Runs the command of a key press, unless the key is part of a word. `command` is undefined if the key has none. */
  press(event, command) {
    const key = keyOf(event);
    if (key === "Shift" || key === "CapsLock") return;
    if (key.length > 1 || event.ctrlKey || event.metaKey) {
      this.endWord();
      return this.#run(command);
    }
    if (event.timeStamp - this.#lastLetterTime > TYPING_GAP) {
      this.#runWaiting();
      [this.#typing, this.#beforeWord] = [false, { changes: this.state.changes, cursor: this.state.cursor }];
    }
    this.#lastLetterTime = event.timeStamp;
    if (this.#typing) return;
    if (!command || this.#waiting || (event.shiftKey && /\p{L}/u.test(key))) {
      clearTimeout(this.#waiting?.timer);
      [this.#typing, this.#waiting] = [true, null];
      this.onTyping(this.#beforeWord);
    } else if (this.#afterClick && command.decides) {
      this.#waiting = { command, timer: setTimeout(() => this.#runWaiting(), TYPING_GAP) };
    } else this.#run(command);
  }

  /** Called for whatever cannot be part of a stray word, such as an arrow key or typing in a field. */
  endWord() {
    this.#runWaiting();
    [this.#lastLetterTime, this.#afterClick] = [-Infinity, false];
  }

  #runWaiting() {
    if (!this.#waiting) return;
    const { command, timer } = this.#waiting;
    clearTimeout(timer);
    [this.#waiting, this.#afterClick] = [null, false];
    this.#run(command);
  }

  #run(command) {
    if (command && command.appliesTo?.(this.state.row(this.state.cursor)) !== false) command.run();
  }
}
