// Puts the page together, and keeps it in step with its address and the browser's history.

const SUGGESTED_PEOPLE = 5;
const SETTLING_MS = 300; // browsers limit how often a page may change its history

const report = readReport(byId("data").textContent);
const title = report.sections.length === 1 ? report.sections[0].title : counted(report.sections.length, "log");
const allPairs = pairsIn(report.rows);
const log = new Log(byId("log"));
const places = new Map(); // by entry in the history
let entry, view, settling;
let placeInWholeLog = history.state?.placeInWholeLog;

// The history's state outlasts a reload.
function keepPlace() {
  history.replaceState({ entry, place: log.place(), placeInWholeLog }, "");
}

function keepPlaceSoon() {
  clearTimeout(settling);
  settling = setTimeout(keepPlace, SETTLING_MS);
}

function leave() {
  places.set(entry, log.place());
  if (view.whole) placeInWholeLog = places.get(entry);
}

function go(address, place) {
  leave();
  history[hashOf(address) === hashOf(view.address) ? "replaceState" : "pushState"](null, "", hashOf(address));
  arrive(place);
}

function arrive(place) {
  if (!history.state) history.replaceState({ entry: Math.random() }, "");
  entry = history.state.entry;
  render();
  place ??= places.get(entry) ?? history.state.place;
  const row = report.lines.get(view.address.line);
  if (place) log.restore(place);
  else log.focus(row);
  if (view.address.overview) byId("overview").focus();
  else if (!byId("log").contains(document.activeElement)) byId("log").focus();
}

function render() {
  const address = currentAddress();
  view = viewAt(address);
  const isTrial = view.title === "Trial" && address.view === "trial";
  const lost = address.line && !report.lines.has(address.line) && "That line is not in this report";
  document.title = [view.title, title].filter(Boolean).join(" · ");
  document.body.classList.toggle("overview", Boolean(address.overview));
  if (byId("search").value !== (address.q ?? "")) byId("search").value = address.q ?? "";
  byId("to-overview").href = hashOf({ ...address, overview: address.overview ? "" : "open" });
  byId("to-overview").textContent = address.overview ? "Log" : "Overview";
  byId("banner").hidden = view.whole && !lost;
  byId("view").textContent = lost || view.title;
  byId("count").textContent = isTrial || view.whole ? "" : counted(view.rows.length, "line");
  byId("guess").hidden = !view.guessed;
  const named = view.words.length ? peopleCalled(address.q).slice(0, SUGGESTED_PEOPLE) : [];
  byId("named").replaceChildren(...(named.length ? ["People:"] : []), ...named.map(({ key, name }) => link("", { person: key }, name)));
  showTalk(view.whole || isTrial ? allPairs : pairsIn(view.rows));
  log.show(view, isTrial ? drawTrial(report.trial) : element("p", "nothing", "No lines."));
}

// Back to where they were. If they came by a link, to the view's own place in the log.
function showEverything() {
  if (view.whole) return go({}, log.place());
  go(placeInWholeLog ? {} : { line: (log.current ?? view.rows[0])?.key }, placeInWholeLog);
}

// One search is one entry in the history, however many keys it takes.
function search() {
  const { line, overview, ...address } = view.address, q = byId("search").value;
  leave();
  if (address.view === "trial") delete address.view;
  history[address.q && q && !line ? "replaceState" : "pushState"]({ entry: Math.random() }, "", hashOf({ ...address, q }));
  entry = history.state.entry;
  render();
  if (view.whole && placeInWholeLog) log.restore({ ...placeInWholeLog, current: undefined });
}

function onClick(event) {
  const anchor = event.target.closest("a");
  if (!anchor || anchor.matches(".web") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const address = Object.fromEntries(new URLSearchParams(anchor.getAttribute("href").slice(1)));
  if (anchor.id === "everything") showEverything();
  else if (anchor.id === "skip") byId("log").focus();
  else go(address, anchor.id === "to-overview" ? log.place() : undefined);
}

byId("title").textContent = title;
byId("summary").textContent = [
  counted(report.messages.length, "message"),
  counted(report.conversations.length, "conversation"),
  counted(report.roll.length, "person", "people"),
].join(" · ");
byId("to-trial").hidden = !report.trial;
document.body.classList.toggle("days", report.spansDays);
showUnanswered();
showPeople();

byId("name").oninput = showPeople;
byId("search").oninput = search;
byId("events").onchange = () => {
  const place = { ...log.place(), current: undefined };
  const top = report.rows.slice(report.rows.indexOf(report.lines.get(place.top))).find((row) => !row.event && view.shows(row));
  render();
  log.restore({ ...place, top: top?.key });
};
document.addEventListener("click", onClick);
document.addEventListener("keydown", onKey);
byId("log").addEventListener("scroll", keepPlaceSoon);
byId("log").addEventListener("focusin", keepPlaceSoon);
history.scrollRestoration = "manual";
addEventListener("beforeunload", keepPlace);
addEventListener("popstate", () => {
  leave();
  arrive();
});
addEventListener("beforeprint", () => {
  leave();
  log.setPrinting(true);
});
addEventListener("afterprint", () => {
  log.restore(places.get(entry));
  log.setPrinting(false);
});
arrive();
