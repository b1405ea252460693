// The list of lines. A page of them exists only while it is near the screen, or being printed.

const PAGE = 100;

class Log {
  constructor(pane) {
    this.pane = pane;
    const update = (entries) => entries.forEach((e) => (e.isIntersecting ? this.fill(e.target) : this.empty(e.target)));
    this.observer = new IntersectionObserver(update, { root: pane, rootMargin: "1500px" });
    pane.addEventListener("focusin", ({ target }) => {
      const line = target.closest(".line");
      if (!line) return;
      setTabStops(this.focused, false);
      setTabStops((this.focused = line), true);
      this.notePlace();
    });
    pane.addEventListener("scroll", () => this.notePlace());
    new ResizeObserver(() => this.refit()).observe(pane);
  }

  get current() {
    return this.focused?.row;
  }

  // `instead` stands in the pane if the view has no lines.
  show(view, instead) {
    Object.assign(this, { view, rows: view.rows, pages: [], focused: undefined, lastPlace: undefined });
    this.observer.disconnect();
    for (let start = 0; start < this.rows.length; start += PAGE) {
      this.pages.push(Object.assign(element("div", "page"), { start }));
    }
    this.pane.replaceChildren(...(this.pages.length ? this.pages : [instead]));
    this.pane.scrollTop = 0;
    this.pages.slice(0, 1).forEach((page) => this.fill(page));
    this.pages.forEach((page) => this.observer.observe(page));
  }

  focus(row, block = "center") {
    const line = this.lineOf(row?.key);
    line?.focus({ preventScroll: true });
    line?.scrollIntoView({ block: block === "center" && line.offsetHeight > this.pane.clientHeight ? "start" : block });
  }

  step(by) {
    const onScreen = this.focused && this.isOnScreen(this.focused);
    const row = onScreen ? this.rows[this.rows.indexOf(this.current) + by] : this.topLine()?.row;
    this.focus(row, "nearest");
  }

  // Where the reader is. Heights are guesses until drawn, so it goes by a line.
  place() {
    const top = this.topLine();
    const current = this.focused && this.isOnScreen(this.focused) ? this.current.key : undefined;
    return { top: top?.row.key, offset: top && this.offsetOf(top), scroll: this.pane.scrollTop, current };
  }

  restore({ top, offset, scroll, current }) {
    const line = this.lineOf(top);
    this.lineOf(current)?.focus({ preventScroll: true });
    this.pane.scrollTop = line ? this.pane.scrollTop + this.offsetOf(line) - offset : scroll;
  }

  // A change of width scrolls the pane too, and that is not the reader's doing.
  notePlace() {
    if (this.pane.offsetWidth === this.width) this.lastPlace = this.place();
  }

  // Lines wrap anew when a phone is turned.
  refit() {
    if (this.printing || this.pane.offsetWidth === this.width) return;
    this.width = this.pane.offsetWidth;
    if (this.lastPlace?.top) {
      const { top, offset, current } = this.lastPlace;
      this.restore({ top, offset: Math.max(offset, 0) });
      this.lineOf(current)?.scrollIntoView({ block: "nearest" });
    }
    this.notePlace();
  }

  setPrinting(printing) {
    this.printing = printing;
    if (printing) this.pages.forEach((page) => this.draw(page));
    // Observing afresh empties those that are far away again.
    this.observer.disconnect();
    if (!printing) this.pages.forEach((page) => this.observer.observe(page));
  }

  offsetOf(node) {
    return node.getBoundingClientRect().top - this.pane.getBoundingClientRect().top;
  }

  isOnScreen(node) {
    const offset = this.offsetOf(node);
    return offset + node.offsetHeight > 0 && offset < this.pane.clientHeight;
  }

  topLine() {
    return [...this.pane.querySelectorAll(".line")].find((line) => this.isOnScreen(line));
  }

  lineOf(key) {
    const index = this.rows.indexOf(report.lines.get(key));
    const page = Math.floor(index / PAGE);
    if (index < 0) return undefined;
    this.pages.slice(Math.max(0, page - 1), page + 2).forEach((near) => this.fill(near));
    return this.pages[page].querySelectorAll(".line")[index % PAGE];
  }

  // What is on screen stays put, though a page above it changes in height.
  fill(page) {
    if (page.hasChildNodes()) return;
    const guess = page.offsetHeight, above = this.offsetOf(page) + guess <= 0, scroll = this.pane.scrollTop;
    this.draw(page);
    if (above) this.pane.scrollTop = scroll + page.offsetHeight - guess;
  }

  empty(page) {
    if (this.printing || !page.hasChildNodes() || page.contains(this.focused)) return;
    page.style.setProperty("--height", `${page.getBoundingClientRect().height}px`);
    page.replaceChildren();
  }

  draw(page) {
    if (page.hasChildNodes()) return;
    const heading = (row) => row && [row.section.title, row.day].filter(Boolean).join(" · ");
    this.rows.slice(page.start, page.start + PAGE).forEach((row, n) => {
      if (heading(row) !== heading(this.rows[page.start + n - 1])) page.append(element("h2", "", heading(row)));
      page.append(drawLine(row, this.view));
    });
  }
}
