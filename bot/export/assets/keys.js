// The keyboard. The legend lists these keys.

function findPerson() {
  if (getComputedStyle(byId("overview")).visibility === "hidden") byId("to-overview").click();
  byId("people").open = true;
  byId("name").focus();
  byId("name").select();
}

function onKey(event) {
  const { key, target } = event, row = log.current, toSearch = () => byId("search").select();
  const follow = (kind) => () => log.focused?.querySelector(`a.${kind}`)?.click();
  const within = (address) => () => row?.speaker && go({ ...address, line: row.key });
  let keys = {
    "/": toSearch,
    n: findPerson,
    j: () => log.step(1),
    k: () => log.step(-1),
    r: follow("parent"),
    c: row?.thread && within({ conversation: row.thread.key }),
    p: within({ person: row?.by?.key }),
  };
  if (byId("log").contains(target) && log.rows.length) {
    const ends = { Home: () => log.focus(log.rows[0]), End: () => log.focus(log.rows.at(-1)) };
    Object.assign(keys, ends, { ArrowDown: keys.j, ArrowUp: keys.k, Enter: target === log.focused && follow("time") });
  }
  if (target === byId("search")) keys = { Enter: () => log.focus(log.rows[0]) };
  if (target === byId("name")) keys = { Enter: () => byId("people").querySelector("li a")?.click() };
  else keys.Escape = showEverything;
  if (event.ctrlKey || event.metaKey) keys = { f: toSearch, F: !event.shiftKey && toSearch };
  if (!keys[key] || event.altKey || event.isComposing) return;
  event.preventDefault();
  keys[key]();
}
