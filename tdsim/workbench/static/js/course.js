// The list of lessons, with the exercises that have been passed, and the lesson that is set.
import { get, job } from "./api.js";
import { $, fill, h } from "./dom.js";
import { complain } from "./frame.js";

export class Course {
  place = null;
  assigned = null;

  constructor({ opensAssigned }) {
    this.opensAssigned = opensAssigned;
  }

  async receive(place, { assigned, status, isBusy }) {
    const isNews = assigned !== this.assigned || place?.key !== this.place?.key;
    Object.assign(this, { place, assigned });
    if (!isNews) return;
    const isDue = this.opensAssigned && assigned && assigned !== place?.key;
    $("#assigned").hidden = true;
    // Someone who has only just come has no work that this could take them from.
    if (isDue && !status && !isBusy) return this.#open({ key: assigned });
    const lesson = isDue && (await this.#lessons()).find(({ key }) => key === assigned);
    if (!lesson) return;
    const open = h("button.main", { onclick: () => this.#open(lesson) }, "Open it");
    const later = h("button.plain", { onclick: () => { $("#assigned").hidden = true; } }, "Later");
    fill($("#assigned"), h("span", {}, "Your teacher has set ", h("b", {}, lesson.title), "."), open, later).hidden = false;
  }

  async refresh() {
    const lessons = await this.#lessons(), exercises = lessons.flatMap((lesson) => lesson.exercises);
    const parts = [...Map.groupBy(lessons, ({ part }) => part)].map(([part, own]) =>
      h("section", {}, h("h2", {}, part), h("ul.tiles", {}, own.map((lesson) => h("li", {}, this.#tile(lesson))))));
    const passed = exercises.filter(({ isPassed }) => isPassed).length;
    const about = "Each lesson stands alone, on a scratch system, so your own tables stay as they are.";
    const soFar = passed ? ` You have passed ${passed} of ${exercises.length} exercises.` : "";
    fill($("#course"), h("h1", {}, "A course in design and tuning"), h("p", {}, about + soFar), parts);
  }

  #lessons() {
    return get("/api/course").catch(() => []); // the page says when the server is away
  }

  #tile(lesson) {
    const { key, number, title, exercises, isNext } = lesson;
    const passed = exercises.filter(({ isPassed }) => isPassed).length;
    const tags = [
      key === this.assigned && h("span.tag.set", {}, "Set"),
      isNext && !this.assigned && h("span.tag.set", {}, "Next"),
      key === this.place?.key && h("span.tag", {}, "Open"),
      passed && h("span.tag.passed", {}, passed < exercises.length ? `✓ ${passed} of ${exercises.length}` : "✓ Passed"),
    ];
    const words = h("span", {}, h("b", {}, title), h("small", {}, exercises.map((each) => each.title).join(" · ")));
    return h("button.tile", { onclick: () => this.#open(lesson) }, h("span.numeral", {}, String(number || "★")), words, h("span.tags", {}, tags));
  }

  async #open({ key }) {
    if (key === this.place?.key) return void (location.hash = "lesson");
    complain("");
    await job("open-lesson", { key }).catch((error) => complain(error.message));
  }
}
