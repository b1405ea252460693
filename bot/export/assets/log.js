// The list of lines. A page of them is built only when it comes near the screen.

const PAGE = 100;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function button(className, action, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button", onclick: action });
}

function marked(text, query) {
  const start = query ? text.toLowerCase().indexOf(query) : -1, end = start + query.length;
  if (start < 0) return [text];
  return [text.slice(0, start), element("mark", "", text.slice(start, end)), text.slice(end)];
}

class Log {
  constructor(pane, isolate) {
    this.pane = pane;
    this.isolate = isolate;
    const fillNear = (entries) => entries.forEach((e) => e.isIntersecting && this.fill(e.target));
    this.observer = new IntersectionObserver(fillNear, { root: pane, rootMargin: "1500px" });
    pane.addEventListener("focusin", ({ target }) => (this.current = target.closest(".line")?.row ?? this.current));
  }

  show(rows, query) {
    Object.assign(this, { rows, query, pages: [] });
    this.observer.disconnect();
    for (let start = 0; start < rows.length; start += PAGE) {
      this.pages.push(Object.assign(element("div", "page"), { start }));
    }
    this.pane.replaceChildren(rows.length ? element("div", "", ...this.pages) : element("p", "nothing", "No lines."));
    this.pane.scrollTop = 0;
    this.pages.slice(0, 1).forEach((page) => this.fill(page));
    this.pages.forEach((page) => this.observer.observe(page));
  }

  focus(row, block = "center") {
    const index = this.rows.indexOf(row), page = Math.floor(index / PAGE);
    if (index < 0) return;
    this.pages.slice(Math.max(0, page - 1), page + 2).forEach((near) => this.fill(near));
    const line = this.pages[page].querySelectorAll(".line")[index % PAGE];
    line.focus({ preventScroll: true });
    line.scrollIntoView({ block });
  }

  step(by) {
    this.focus(this.rows[Math.max(0, this.rows.indexOf(this.current) + by)], "nearest");
  }

  fill(page) {
    if (page.hasChildNodes()) return;
    const heading = (row) => row && `${row.title} · ${row.time.slice(0, 10)}`;
    this.rows.slice(page.start, page.start + PAGE).forEach((row, n) => {
      if (heading(row) !== heading(this.rows[page.start + n - 1])) page.append(element("h2", "", heading(row)));
      page.append(Object.assign(row.event ? this.event(row) : this.message(row), { row, tabIndex: -1 }));
    });
  }

  event(row) {
    const text = element("span", "text", ...marked(row.text, this.query));
    return element("div", `line event ${row.event}`, element("time", "", row.time.slice(11)), text);
  }

  message(row) {
    const person = (kind, id, name) => button(kind, () => this.isolate({ person: { id, name } }, row), name);
    const { thread } = row;
    const verdict = row.basis ? `${row.basis} ${row.percent ?? 0}%${row.live ? " · live" : ""}` : "not judged";
    const line = element(
      "div",
      `line ${row.basis === "noise" ? "noise" : ""} ${thread?.hue === undefined ? "alone" : ""}`,
      element("time", "", row.time.slice(11)),
      thread ? button("conversation", () => this.isolate({ thread }, row), `c${thread.id}`) : element("span"),
      element(
        "span",
        "people",
        person("speaker", row.by, row.speaker),
        row.to && " → ",
        row.to && person("addressee", row.to, row.addressee),
      ),
      element("span", "text", ...marked(row.text, this.query)),
      element("span", "verdict", verdict),
      row.decision && element("span", "decision", `Bot: ${row.decision}`),
    );
    line.style.setProperty("--hue", thread?.hue ?? 0);
    return line;
  }
}
