// The buttons that take a lesson forward, and those of its exercise.
import { $, fill, h, rendered } from "./dom.js";

const GO_ON = { statement: "Run it, and go on", exercise: "Go to the exercise", prose: "Go on" };

export class LessonBar {
  place = null;

  constructor(space, { hasSolutions }) {
    this.space = space;
    this.hasSolutions = hasSolutions;
    this.page = space.transcript.element;
    const button = (words, onclick, kind = "") => h(`button.${kind}`, { onclick }, words);
    const command = (words, text, kind) => button(words, () => space.run(text), kind);
    this.prediction = h("input", { "aria-label": "Your prediction", placeholder: "Your prediction", autocapitalize: "off", required: true });
    this.buttons = {
      predict: h("form", { onsubmit: (event) => this.#predict(event) }, this.prediction, h("button.main", {}, "Answer, and see the run")),
      check: command("", ".check"),
      hint: command("Hint", ".hint"),
      task: button("The task", () => [...this.page.querySelectorAll(".exercise")].at(-1)?.scrollIntoView()),
      undo: command("Undo my changes", ".restart"),
      solution: command("Solution", ".solution"),
      next: button("", () => (this.#hasMoreToRead ? this.#readOn() : this.#step(false)), "onward"),
      skip: button("Skip to the exercise", () => this.#step(true)),
    };
    this.progress = h("progress", { "aria-label": "How far the lesson has got" });
    this.count = h("span");
    const howFar = h("div.how-far", {}, this.progress, this.count, button("Start again", () => this.#startAgain(), "plain"));
    fill($(".lesson-bar", space.section), Object.values(this.buttons), howFar);
    this.coming = this.page.appendChild(h("div.coming"));
    this.page.addEventListener("scroll", () => this.#nameNext());
    new ResizeObserver(() => this.#nameNext()).observe(this.page);
  }

  focus() {
    this.buttons.next.focus();
  }

  receive(place, isBusy) {
    const isNews = JSON.stringify(place) !== JSON.stringify(this.place);
    Object.assign(this, { place, isBusy });
    if (place && isNews) this.#draw(place);
    this.#nameNext();
  }

  #draw({ exercise, kind, is_settled, hints, hints_given, coming, has_exercise_ahead, steps, of_steps, statement }) {
    const { predict, check, hint, task, undo, solution, next, skip } = this.buttons;
    const wasStepping = [next, skip].includes(document.activeElement);
    for (const button of [check, hint, task, undo, solution]) button.hidden = !exercise;
    const isPrediction = kind === "predict";
    predict.hidden = !exercise || !isPrediction || is_settled;
    for (const button of [check, undo, solution]) button.hidden ||= isPrediction;
    fill(check, kind === "rewrite" ? "Check my answer" : "Check my design");
    check.classList.toggle("main", !is_settled);
    solution.hidden ||= !this.hasSolutions;
    hint.hidden ||= !hints;
    fill(hint, `Hint (${hints - hints_given} left)`);
    next.classList.toggle("main", !exercise || is_settled);
    next.hidden = coming === "end";
    skip.hidden = !has_exercise_ahead || coming === "exercise" || Boolean(exercise);
    Object.assign(this.progress, { max: of_steps, value: steps });
    fill(this.count, `${steps} of ${of_steps}`);

    fill(this.coming, statement && !exercise && [h("p", {}, "Next to run"), rendered(statement)]);
    const sql = $("pre", this.coming), text = sql?.textContent;
    sql?.prepend(h("button.to-editor", { onclick: () => this.space.insert(text) }, "Edit"));
    this.space.section.classList.toggle("reading", !exercise);
    if (wasStepping && exercise) this.space.enter();
    else this.space.transcript.showLatest();
    if (predict.hidden) this.prediction.value = "";
    else if (wasStepping) this.prediction.focus();
  }

  #predict(event) {
    event.preventDefault();
    this.space.run(`.answer ${this.prediction.value}`);
  }

  // The same button pages through what is below, so that nothing is run before it has been seen.
  get #hasMoreToRead() {
    const { scrollHeight, scrollTop, clientHeight } = this.page;
    return !this.place.exercise && scrollHeight - scrollTop - clientHeight > 30;
  }

  #nameNext() {
    if (!this.place) return;
    const { exercise, is_settled, coming } = this.place;
    this.buttons.next.textContent = exercise ? (is_settled ? "Go on" : "Leave it, and go on") : this.#hasMoreToRead ? "Read on ↓" : GO_ON[coming];
  }

  #readOn() {
    const isStill = matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.page.scrollBy({ top: 0.85 * this.page.clientHeight, behavior: isStill ? "instant" : "smooth" });
  }

  #step(to_exercise) {
    if (!this.isBusy) this.space.do("step", { to_exercise });
  }

  #startAgain() {
    if (confirm("Start this lesson again? Your marks and history stay, but its tables start afresh.")) {
      this.space.do("open-lesson", { key: this.place.key });
    }
  }
}
