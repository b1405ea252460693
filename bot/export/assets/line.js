// One line of the log.

const QUOTED_CHARACTERS = 160;

// The line that it answers is shown in the same view if it is there, and else in the whole log.
function parentLink({ parent, by, reply_to, line }, view) {
  if (!parent) return reply_to && reply_to !== line && element("span", "parent", "↳ answers a line outside this report");
  const address = { ...(view.shows(parent) && view.address), line: parent.key };
  const whose = parent.by === by ? "continues" : `answers ${toldApart(parent.by, parent.speaker)}`;
  return link("parent", address, `↳ ${whose}: ${parent.text.slice(0, QUOTED_CHARACTERS)}`);
}

function messageParts(row, view, text) {
  const { thread, by } = row;
  const within = (kind, address, label) => link(kind, { ...address, line: row.key }, label);
  const person = (kind, who, name) => Object.assign(within(kind, { person: who.key }, toldApart(who, name)), { title: who.name });
  const addressees = addresseesOf(row).flatMap((to, n) => [n ? ", " : " → ", person("addressee", to, row.to.get(to))]);
  return [
    thread ? within("conversation", { conversation: thread.key }, `c${thread.key}`) : element("span"),
    element("span", "people", person("speaker", by, row.speaker), ...addressees),
    element(
      "div",
      "body",
      text,
      row.unanswered && element("span", "badge", "unanswered"),
      view.outOfContext && link("context", { line: row.key }, "Show in context"),
      parentLink(row, view),
      row.decision && element("span", "decision", `Bot: ${row.decision}`),
    ),
    element("span", "verdict", row.basis ? `${row.basis} ${row.percent ?? 0}%${row.live ? " · live" : ""}` : "not judged"),
  ];
}

function drawLine(row, view) {
  const text = element("span", "text", ...linked(row.text, view.words));
  const time = Object.assign(link("time", { line: row.key }, when(row)), { title: "This line, in the whole log" });
  const line = row.event
    ? element("div", `line event ${row.event}`, time, element("div", "body", text))
    : element("div", "line", time, ...messageParts(row, view, text));
  line.classList.toggle("noise", row.basis === "noise");
  line.classList.toggle("alone", row.thread?.hue === undefined);
  line.style.setProperty("--hue", row.thread?.hue ?? 0);
  if (row.key === view.address.line) line.setAttribute("aria-current", "location");
  if (view.outOfContext) {
    text.classList.add("opens");
    text.onclick = ({ target }) => {
      if (getSelection().isCollapsed && !target.closest("a")) time.click();
    };
  }
  setTabStops(line, false);
  return Object.assign(line, { row, tabIndex: -1 });
}

// Only the current line's links take Tab, or it would never get past the log.
function setTabStops(line, on) {
  for (const anchor of line?.querySelectorAll("a") ?? []) anchor.tabIndex = on ? 0 : -1;
}
