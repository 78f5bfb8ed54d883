// One statement with what it gave, and the buttons that show more of it.
import { job, request } from "./api.js";
import { $, fill, h, rendered } from "./dom.js";
import { complain } from "./frame.js";
import { makeScrollable } from "./grid.js";

const VIEWS = {
  plan: ["Plan", "EXPLAIN of the plan that ran"],
  profile: ["▶ Profile", "Watch the rows move between the AMPs, step by step"],
  why: ["Why this plan", "What the optimizer weighed, and why the rest lost"],
  advice: ["Advice", "Indexes and statistics that would help, tried on a copy"],
  compare: ["Compare", "Beside the run before"],
};
const FORMATS = { csv: "CSV", json: "JSON", parquet: "Parquet" };

// The renderer's own, which here must fit the transcript, under a card's buttons.
class CardPlayer extends Player {
  get room() {
    return (this.profile.closest(".transcript")?.clientHeight || innerHeight) - 4.5 * rem();
  }
}

export function makeCard({ html, key, views }, insert) {
  const card = h("article.card", {}, rendered(html));
  enliven(card, insert);
  const exchange = $(".exchange", card), answers = [...card.querySelectorAll(".answer")];
  const links = answers.map(downloads);
  answers.slice(0, -1).forEach((answer, at) => answer.after(links[at]));
  if (!views.length && !answers.length) return card;

  const panel = h("div.view.output", { hidden: true });
  const buttons = views.map((view) => {
    const [words, title] = VIEWS[view];
    return h("button", { title, "aria-expanded": "false", onclick: () => toggle(view) }, words);
  });
  let open = null;
  async function toggle(view, isRestored = false) {
    const chosen = (open = view === open ? null : view);
    sessionStorage.openView = `${key} ${open}`; // for a reload
    buttons.forEach((button, at) => button.setAttribute("aria-expanded", views[at] === open));
    panel.hidden = !open;
    if (!open) return;
    fill(panel, h("p.working", {}, "Working…"));
    const content = await job("inspect", { card: key, view }).then(
      (reply) => rendered(reply.html),
      (error) => h("p.hint", {}, error.message),
    );
    if (open !== chosen) return;
    const [player] = enliven(fill(panel, content), insert);
    if (isRestored) return;
    panel.previousElementSibling.scrollIntoView({ block: "start" });
    player?.go(Math.max(player.scenes.findIndex(({ traffic }) => traffic), 0)); // where rows first move
  }
  exchange.append(h("div.actions", {}, buttons, links.at(-1)), panel);
  const wasOpen = views.find((view) => sessionStorage.openView === `${key} ${view}`);
  if (wasOpen) toggle(wasOpen, true);
  return card;
}

// Gives the renderer's HTML its behaviour, and returns the players of its profiles.
function enliven(within, insert) {
  for (const meaning of within.querySelectorAll(".glossary dd")) {
    if (!document.querySelector(`#meanings > #${meaning.id}`)) $("#meanings").append(meaning);
  }
  $(".glossary", within)?.remove();
  for (const answer of within.querySelectorAll(".answer")) makeScrollable(answer);
  for (const sql of within.querySelectorAll("pre.sql")) {
    const text = sql.textContent;
    sql.prepend(h("button.to-editor", { title: "Put this in the editor", onclick: () => insert(text) }, "Edit"));
  }
  return [...within.querySelectorAll(".profile")].map((profile) => new CardPlayer(profile));
}

function downloads(answer) {
  async function download(format) {
    try {
      const response = await request(`/api/download?answer=${answer.dataset.answer}&format=${format}`);
      const href = URL.createObjectURL(await response.blob());
      h("a", { href, download: `answer.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    } catch (error) {
      complain(error.message);
    }
  }
  const buttons = Object.entries(FORMATS).map(([format, name]) =>
    h("button.plain", { "aria-label": `Download as ${name}`, onclick: () => download(format) }, name));
  return h("span.downloads", {}, h("span", {}, "Download"), buttons);
}
