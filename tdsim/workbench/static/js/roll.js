// The teacher's table of students, and one student's statements.
import { get } from "./api.js";
import { $, fill, h, plural, spacedCode } from "./dom.js";

export class Roll {
  #rows = new Map(); // by seat; they last, so that a refresh does not take the keyboard's focus
  #watched = null; // the student whose statements are shown

  show({ students, now }, lesson) {
    students.forEach((student, at) => {
      if (!this.#rows.has(student.seat)) this.#addRow(student, at);
      const [name, where, marks, stuck, last] = this.#rows.get(student.seat).cells;
      name.classList.toggle("present", student.isPresent);
      name.title = student.isPresent ? "Here now" : "Away";
      fill(where, whereabouts(student));
      fill(marks, marksIn(lesson ?? student.place, student).map(markTag));
      fill(stuck, student.error && [h("span.problem", {}, student.error), student.failures > 1 && h("small", {}, ` ${student.failures} failures in a row`)]);
      fill(last, student.isBusy ? "running" : student.lastAt && ago(now - student.lastAt));
    });
    $("#students").hidden = !students.length;
    $("#nobody").hidden = students.length > 0;
    showCounts(students, lesson);
    showErrors(students);
    const watched = students.find(({ seat }) => seat === this.#watched?.seat);
    if ($("#student").open && watched.lastAt !== this.#watched.lastAt) this.#showStatements(watched);
  }

  #addRow(student, at) {
    const onclick = () => {
      fill($("#student-name"), student.name);
      fill($("#student .code"), spacedCode(student.code));
      fill($("#statements"));
      $("#student details").open = false;
      $("#student").showModal();
      this.#showStatements(student);
    };
    const name = h("button.plain", { onclick, title: "See their statements" }, student.name);
    const row = h("tr", {}, h("th", { scope: "row" }, name), h("td"), h("td"), h("td"), h("td"));
    this.#rows.set(student.seat, row);
    $("#students tbody").insertBefore(row, $("#students tbody").rows[at] ?? null);
  }

  async #showStatements(student) {
    this.#watched = student;
    const statements = await get("/teacher/student", { seat: student.seat });
    const item = ({ at, space, text, error }) => h("li", {},
      h("small", {}, new Date(at * 1000).toLocaleTimeString(), space === "lesson" ? ", in the lesson" : ", on their own system"),
      h("pre.sql", {}, text), error && h("p.problem", {}, error));
    if (this.#watched === student) fill($("#statements"), statements.length ? statements.map(item) : h("li.empty", {}, "They have run nothing of their own yet."));
  }
}

const marksIn = (lesson, { marks }) => marks.filter((mark) => mark.lesson === lesson?.key);

function whereabouts({ place }) {
  if (!place) return h("small", {}, "No lesson is open");
  const step = place.exercise ? `exercise ${place.exercise}` : `step ${place.steps} of ${place.of_steps}`;
  return [`${place.title} `, h("small", {}, step)];
}

function markTag({ exercise, passed_at, met, goals, checks, hints }) {
  const words = `${exercise}: ` + (passed_at ? "✓ Passed" : `${met} of ${goals} goals`);
  const effort = ` ${plural(checks, "check")}` + (hints ? `, ${plural(hints, "hint")}` : "");
  return h("div", {}, h(`span.tag.${passed_at ? "passed" : "set"}`, {}, words), h("small", {}, effort));
}

function ago(seconds) {
  const [length, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([each]) => seconds >= each) ?? [];
  return unit ? `${Math.floor(seconds / length)} ${unit} ago` : "just now";
}

function showCounts(students, lesson) {
  const hasPassed = (student) => marksIn(lesson, student).filter((mark) => mark.passed_at).length >= lesson.exercises.length;
  const count = (test, words, tone = "") => h("span", {}, h(`b.${tone}`, {}, String(students.filter(test).length)), ` ${words}`);
  fill($("#counts"),
    count(() => true, "joined"),
    count(({ isPresent }) => isPresent, "here now"),
    lesson?.exercises.length && count(hasPassed, "passed", "light"),
    count(({ error }) => error, "stuck", "problem"));
}

// An error that several share is worth a word to the whole class.
function showErrors(students) {
  const byNumber = Map.groupBy(students.filter(({ error }) => error), ({ error }) => error.split(" ")[0]);
  const shared = [...byNumber.values()].filter((group) => group.length > 1).sort((a, b) => b.length - a.length);
  const item = (group) => h("li", {}, h("b", {}, `${group.length} on `), h("span.problem", {}, group[0].error), " ", h("small", {}, group.map(({ name }) => name).join(", ")));
  fill($("#stuck"), shared.slice(0, 3).map(item));
}
