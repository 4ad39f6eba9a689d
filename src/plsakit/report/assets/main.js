// The tabs, and the address, which names the view so that Back and links to a topic work.

const views = new Map([
  ["overview", ["Overview", overview]],
  ["topic", ["Topics", topicView]],
  ...groupings.map((grouping, i) => (grouping.period
    ? ["time", ["Over time", timeView]]
    : [`by-${i}`, [["By ", own(grouping.column)], () => groupView(grouping)]])),
  ["words", ["Words", wordsView]],
  ["health", ["Health", healthView]],
]);
const main = document.querySelector("main");
const hasAddress = location.protocol !== "about:"; // a notebook's frame has none
const latest = new Map(); // each view reopens where it was left
let shown = null;

function draw(name, argument) {
  if (!views.has(name)) name = "overview";
  const focused = document.activeElement;
  const [isInRail, kept, wasInMain] = [focused.closest(".rail"), focused.dataset.keep, main.contains(focused)];
  const railTop = main.querySelector(".rail")?.scrollTop ?? 0;
  latest.set(name, argument);
  main.replaceChildren(views.get(name)[1](argument));
  for (const tab of document.querySelectorAll("nav button")) tab.setAttribute("aria-current", tab.dataset.view === name);

  const current = main.querySelector(".rail [aria-current]");
  if (current) {
    const rail = current.parentElement;
    rail.scrollTop = Math.min(current.offsetTop, Math.max(railTop, current.offsetTop + current.offsetHeight - rail.clientHeight));
  }
  // What had the focus is gone, so the focus moves to its successor.
  const successor = isInRail ? current : kept ? main.querySelector(`[data-keep="${kept}"]`) : main.querySelector("h2[tabindex], .lookup");
  if (wasInMain) successor?.focus({ preventScroll: true });
  scrollTo(0, Math.min(scrollY, document.querySelector("header").offsetHeight));
}

function go(name, argument) {
  draw(name, argument === undefined ? undefined : String(argument));
  if (hasAddress) location.hash = shown = new URLSearchParams({ [name]: argument ?? "" }).toString().replace(/=$/, "");
}

function follow() {
  if (location.hash.slice(1) === shown) return;
  shown = location.hash.slice(1);
  const [name, argument] = [...new URLSearchParams(shown)][0] ?? [];
  draw(name, argument);
}

document.querySelector("nav").append(...[...views].map(([name, [label]]) =>
  h("button", { type: "button", "data-view": name, onclick: () => go(name, latest.get(name)) }, label)));
addEventListener("hashchange", follow);
follow();
