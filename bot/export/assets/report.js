// Puts the page together: the overview, the filters and the keys.

const LISTED_AT_ONCE = 100;
const byId = (id) => document.getElementById(id);
const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

const { rows, titles, threads } = readRows(byId("data").textContent);
const everyone = tally(rows);
const log = new Log(byId("log"), isolate);
let isolated = {};

function isolate(what, row) {
  isolated = what;
  byId("search").value = "";
  refresh();
  log.focus(row ?? log.rows[0]);
}

function refresh() {
  const { thread, person } = isolated, query = byId("search").value.trim().toLowerCase();
  const hiddenEvents = byId("events").checked ? [] : ["join", "leave"];
  const chosen = thread?.rows ?? rows.filter((row) => !person || row.by === person.id || row.to === person.id);
  const shown = chosen.filter((row) => !hiddenEvents.includes(row.event) && row.searchable.includes(query));
  log.show(shown, query);
  byId("clear").hidden = !thread && !person;
  byId("clear").textContent = `Only ${thread ? `conversation c${thread.id}` : person?.name} ✕`;
  byId("count").textContent = shown.length < rows.length ? `${shown.length.toLocaleString("en")} of ${counted(rows.length, "line")}` : "";
  showTalk(chosen.length < rows.length ? tally(chosen).pairs : everyone.pairs);
}

function fillList(id, items, entry) {
  const list = byId(id).querySelector("ol");
  const more = (start) => {
    list.append(...items.slice(start, start + LISTED_AT_ONCE).map((item) => element("li", "", entry(item))));
    if (start + LISTED_AT_ONCE >= items.length) return;
    const rest = element("li", "", button("more", () => {
      rest.remove();
      more(start + LISTED_AT_ONCE);
      list.children[start + LISTED_AT_ONCE].firstChild.focus();
    }, "More…"));
    list.append(rest);
  };
  list.replaceChildren();
  more(0);
}

function showTalk(pairs) {
  drawGraph(byId("graph"), pairs, (person) => isolate({ person }));
  fillList("talk", pairs, ({ from, to, count }) =>
    button("", () => isolate({ person: from }), `${from.name} → ${to.name} `, element("small", "", `${count}`)));
}

function showQuestions(id, title, questions) {
  byId(id).querySelector("summary").textContent = `${title} (${questions.length})`;
  fillList(id, questions, (row) =>
    button("", () => isolate({}, row), element("small", "", `${row.time.slice(11)} ${row.speaker} `), row.text.slice(0, 200)));
}

function onKey(event) {
  const row = log.current, inLog = byId("log").contains(event.target);
  const keys = {
    "/": () => byId("search").select(),
    j: () => log.step(1),
    k: () => log.step(-1),
    c: () => row?.thread && isolate({ thread: row.thread }, row),
    p: () => row?.speaker && isolate({ person: { id: row.by, name: row.speaker } }, row),
  };
  if (inLog) Object.assign(keys, { ArrowDown: keys.j, ArrowUp: keys.k });
  const typing = event.target === byId("search") ? { Enter: () => log.focus(log.rows[0]) } : keys;
  const action = event.key === "Escape" ? () => isolate({}, row) : typing[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

document.title = byId("title").textContent = titles.length === 1 ? titles[0] : counted(titles.length, "log");
byId("summary").textContent = [
  counted(rows.filter((row) => !row.event).length, "message"),
  counted(threads.filter((thread) => thread.rows.length > 1).length, "conversation"),
  counted(everyone.people.length, "person", "people"),
].join(" · ");
showQuestions("unanswered", "Unanswered questions", unansweredQuestions(rows));
showQuestions("missed", "Not covered by the FAQ", rows.filter((row) => row.missed));
byId("missed").hidden = !rows.some((row) => row.decision);
byId("people").querySelector("summary").textContent = `People (${everyone.people.length})`;
fillList("people", everyone.people, (person) =>
  button("", () => isolate({ person }), `${person.name} `, element("small", "", `said ${person.said}, was told ${person.heard}`)));
for (const id of ["unanswered", "missed", "talk"]) byId(id).open = matchMedia("(min-width: 761px)").matches;
byId("search").oninput = byId("events").onchange = refresh;
byId("clear").onclick = () => isolate({}, log.current);
document.addEventListener("keydown", onKey);
refresh();
